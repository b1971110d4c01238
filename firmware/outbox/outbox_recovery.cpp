// How the outbox goes on when its file is removed or damaged, or its disk refuses to write.

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "firmware/outbox/drop_notice.hpp"
#include "firmware/outbox/outbox.hpp"
#include "firmware/outbox/stored_message.hpp"
#include "firmware/supervision/log.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using hal::PartState;
using kernels::join_text;
using std::chrono::steady_clock;

constexpr std::chrono::seconds kTroubleShownFor{30};
constexpr std::chrono::seconds kDiskRetry{2};
/// A disk that damages each new file at once is given up.
constexpr int kMostReplacements = 2;

}  // namespace

hal::Condition Outbox::condition() const {
  if (failure_) return *failure_;
  return steady_clock::now() < trouble_until_ ? trouble_ : hal::Condition{"disk"};
}

void Outbox::note_trouble(PartState state, std::string reason, std::string text) {
  trouble_ = {"disk", state, std::move(reason), std::move(text)};
  trouble_until_ = steady_clock::now() + kTroubleShownFor;
}

/// Runs `body`, and runs it again on another database if this one lets it down.
void Outbox::survive(const std::function<void()>& body) {
  for (int tries = 0; !in_memory_ && !path_.empty(); ++tries) {
    std::string cause;
    bool is_damaged = true;
    try {
      return body();
    } catch (const hal::DamagedDatabase& fault) {
      cause = fault.what();
    } catch (const hal::DiskFault& fault) {
      cause = fault.what();
      is_damaged = database_.file_state() == hal::FileState::damaged;
    }
    is_damaged&& tries < kMostReplacements ? replace_damaged_file() : move_to_memory(cause);
  }
  body();
}

void Outbox::check_file() {
  if (failure_ && steady_clock::now() < retry_at_) return;
  if (in_memory_) {
    return_to_disk();
  } else if (database_.file_state() != hal::FileState::in_place) {
    restore_file();
  }
}

void Outbox::restore_file() {
  const bool was_removed = database_.file_state() == hal::FileState::removed;
  try {
    database_.restore();
  } catch (const hal::DamagedDatabase&) {
    return replace_damaged_file();
  } catch (const std::runtime_error& fault) {
    if (!was_removed) return replace_damaged_file();
    // The open file works without its name, for as long as the process runs.
    failure_ = {"disk", PartState::failed, "removed",
                join_text("the outbox was removed and cannot be put back, so messages that wait "
                          "will not outlast this run: ",
                          fault.what())};
    retry_at_ = steady_clock::now() + kDiskRetry;
    return;
  }
  failure_.reset();
  note_trouble(PartState::degraded, was_removed ? "removed" : "damaged",
               join_text(path_.string(), was_removed ? " was removed" : " was damaged",
                         " in flight; it is written anew, with all its messages"));
  log_warning(trouble_.text);
}

void Outbox::replace_damaged_file() {
  std::size_t lost = 0;
  try {
    if (std::filesystem::exists(path_)) hal::set_aside_database(path_);
    lost = move_to(open_file(path_), true);
  } catch (const std::exception& fault) {
    return move_to_memory(fault.what());
  }
  note_trouble(PartState::degraded, "damaged",
               join_text(path_.string(), " was damaged in flight and is set aside; ", lost,
                         " messages could not be saved from it, and the disk may be failing"));
  log_warning(trouble_.text);
}

void Outbox::move_to_memory(std::string_view cause) {
  left_on_disk_ = move_to(open_memory(), false);
  failure_ = {"disk", PartState::failed, "unwritable",
              join_text("the outbox cannot be written, so up to ", kMemoryQuotaBytes >> 20U,
                        " MiB of messages are kept in memory and will not outlast this run; ",
                        left_on_disk_, " more wait on the disk: ", cause)};
  retry_at_ = steady_clock::now() + kDiskRetry;
  log_warning(failure_->text);
}

void Outbox::return_to_disk() {
  const auto open_or_replace = [this] {
    try {
      return open_file(path_);
    } catch (const std::exception&) {
      if (!hal::is_damaged_database(path_)) throw;
    }
    hal::set_aside_database(path_);
    return open_file(path_);
  };
  std::size_t lost = 0;
  try {
    try {
      lost = move_to(open_or_replace(), true);
    } catch (const hal::DamagedDatabase&) {
      hal::set_aside_database(path_);
      throw;
    }
  } catch (const std::exception&) {
    retry_at_ = steady_clock::now() + kDiskRetry;
    return;
  }
  note_trouble(PartState::degraded, "unwritable",
               join_text("the outbox can be written again; ", lost,
                         " messages were lost from it, and the disk may be failing"));
  log_warning(trouble_.text);
}

/// Adds all that can be read to `target` in one commit, and goes on with that. Returns how many
/// messages did not come along. If `target` is a file, they are listed as dropped.
std::size_t Outbox::move_to(hal::Database target, bool is_file) {
  const State before = state_;
  const std::size_t expected = before.messages + left_on_disk_;
  std::swap(database_, target);
  hal::Database& source = target;
  std::size_t missing = 0;
  try {
    count_held();
    state_.flights_saved = false;
    commit(
        [&] {
          copy_messages(source, before.last_row, is_file ? UINT64_MAX : kMemoryQuotaBytes / 2);
          copy_preambles(source);
          missing = expected - std::min(expected, size());
          if (missing > 0 && is_file) make_up_for_missing(before.spans, missing);
        },
        Sync::now);
  } catch (...) {
    std::swap(database_, source);
    state_ = before;
    throw;
  }
  // The messages that stay on the disk may yet have to be listed.
  if (!is_file) state_.spans = before.spans;
  in_memory_ = !is_file;
  left_on_disk_ = 0;
  failure_.reset();
  last_row_given_ = {};
  return missing;
}

void Outbox::copy_messages(hal::Database& source, std::uint64_t last_row,
                           std::uint64_t most_bytes) {
  std::uint64_t failures = 0;
  for (std::uint64_t after = 0; after < last_row && bytes() < most_bytes;) {
    Kind kind{};
    std::string sealed;
    try {
      hal::Rows row = source.query(
          "SELECT id, essential, bytes FROM packets WHERE id > ? ORDER BY id LIMIT 1", after);
      if (!row.next()) return;
      after = std::max(after + 1, row.number(0));
      kind = Kind{row.number(1)};
      sealed = row.bytes(2);
      failures = 0;
    } catch (const hal::DamagedDatabase&) {
      // The rows beyond a damaged page may be whole. Longer and longer steps get past many.
      after += 1 + failures++ / 16;
      continue;
    } catch (const std::runtime_error&) {
      return;
    }
    if (const std::optional<Packet> packet = unseal_intact(sealed))
      insert_row(packet->envelope, kind, sealed);
  }
}

void Outbox::copy_preambles(hal::Database& source) {
  for (std::uint64_t after = 0;;) {
    std::uint64_t key = 0;
    std::string sealed;
    try {
      hal::Rows row = source.query(
          "SELECT rowid, key, bytes FROM preamble WHERE rowid > ? ORDER BY rowid LIMIT 1", after);
      if (!row.next() || row.number(0) <= after) break;
      after = row.number(0);
      key = row.number(1);
      sealed = row.bytes(2);
    } catch (const std::runtime_error&) {
      break;
    }
    if (const std::optional<Packet> packet = unseal_intact(sealed))
      keep_in_preamble(packet->envelope.flight, key, sealed);
  }
  for (const auto& [key, sealed] : spare_preamble_) keep_in_preamble(flight(), key, sealed);
}

/// Which messages are missing is not known, so the notices list all that may be, and the flight's
/// preamble and end are sent again. The ground ignores a notice of a message that it has.
void Outbox::make_up_for_missing(const std::map<std::uint64_t, Span>& spans, std::size_t missing) {
  for (const auto& [key, sealed] : spare_preamble_) {
    if (const std::optional<Packet> packet = unseal_intact(sealed))
      insert_row(packet->envelope, Kind::essential, sealed);
  }
  Dropped all{"damage"};
  for (const auto& [flight_id, span] : spans) {
    std::uint64_t next = span.first;
    const auto list_up_to = [&, id = flight_id](std::uint64_t end) {
      while (next < end) {
        const auto count = static_cast<std::uint32_t>(std::min(end - next, kMostDroppedMessages));
        all.runs.push_back({id, next, count, Priority::event});
        next += count;
      }
    };
    hal::Rows held = database_.query(
        "SELECT sequence FROM packets WHERE flight = ? AND sequence >= ? AND sequence < ? "
        "ORDER BY sequence",
        flight_id, span.first, span.end);
    for (; held.next(); ++next) list_up_to(held.number(0));
    list_up_to(span.end);
  }
  state_.dropped += missing;
  if (flight() == 0) return;
  for (const Dropped& notice : merge(std::move(all)))
    insert({encode_message(notice)}, Kind::notice);
  if (progress().ended) insert(end_entry(progress()));
}

}  // namespace swathe::firmware
