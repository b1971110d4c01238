#include "firmware/outbox/outbox.hpp"

#include <algorithm>
#include <bit>
#include <random>
#include <stdexcept>

#include "firmware/outbox/drop_notice.hpp"
#include "firmware/supervision/log.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using kernels::join_text;

// `flight` and `manifest` have one row. Each `bytes` is a whole message, sealed with its checksum.
constexpr hal::DatabaseFormat kFormat{"an outbox", 0x53574F42, Outbox::kFormatVersion, R"(
  CREATE TABLE flight (only INTEGER PRIMARY KEY, id INTEGER, identity BLOB, next_sequence INTEGER,
                       lines INTEGER, lines_lost INTEGER, ended INTEGER, lines_deferred INTEGER,
                       caught_up INTEGER, spent_mj INTEGER, checksum INTEGER);
  CREATE TABLE manifest (only INTEGER PRIMARY KEY, bytes BLOB);
  CREATE TABLE packets (id INTEGER PRIMARY KEY AUTOINCREMENT, flight INTEGER, sequence INTEGER,
                        priority INTEGER, essential INTEGER, bytes BLOB, UNIQUE (flight, sequence));
  CREATE INDEX by_priority ON packets (priority))",
                                      true};

/// Counted against the quota for a message's row and its entries in the indexes.
constexpr std::uint64_t kRowBytes = 96;
/// Dropping this share of the quota at once keeps the notices few.
constexpr std::uint64_t kShedShare = 16;
/// What the database's journal has room to delete on a full disk.
constexpr std::size_t kMostShedOnFullDisk = 16;
/// A notice is small, but room is freed in whole pages.
constexpr std::uint64_t kNoticeRoomBytes = 16384;

std::string describe(const FlightIdentity& identity) {
  return join_text(identity.model_id, "\n", identity.tile_lines, "\n", identity.vehicle, "\n",
                   identity.source);
}

/// Random, since a vehicle may know neither the date nor its earlier flights.
std::uint64_t draw_flight_id() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>(1)(device);
}

std::optional<Packet> unseal_intact(std::string_view bytes) {
  try {
    return unseal(bytes);
  } catch (const std::invalid_argument&) {
    return {};
  }
}

}  // namespace

Outbox::Outbox(const std::filesystem::path& folder, std::uint64_t quota_bytes)
    : database_(folder / "outbox.sqlite", kFormat), quota_bytes_(quota_bytes) {
  state_.messages = database_.number("SELECT count(*) FROM packets");
  state_.bytes = database_.number("SELECT sum(length(bytes) + ?) FROM packets", kRowBytes);
}

bool Outbox::resume_or_begin(const FlightIdentity& identity, OutboxEntry manifest) {
  identity_ = identity;
  state_.model_id = manifest.model_id.value_or(identity.model_id);
  if (load_unfinished_flight()) return true;
  state_.flight = draw_flight_id();
  state_.next_sequence = 0;
  state_.progress = {};
  manifest.role = OutboxEntry::Role::manifest;
  if (add({&manifest, 1}) == 0) throw hal::DiskFull("the outbox's disk has no room for a manifest");
  return false;
}

bool Outbox::load_unfinished_flight() {
  if (identity_.source.empty()) return false;
  hal::Rows row = database_.query(
      "SELECT id, next_sequence, lines, lines_lost, ended, lines_deferred, caught_up, spent_mj, "
      "checksum FROM flight WHERE identity = ? "
      "AND (NOT ended OR EXISTS (SELECT 1 FROM packets WHERE packets.flight = flight.id))",
      describe(identity_));
  if (!row.next()) return false;
  state_.flight = row.number(0);
  state_.next_sequence = row.number(1);
  state_.progress = {row.number(2), row.number(3), row.number(4) != 0,
                     row.number(5), row.number(6), row.number(7)};
  if (row.number(8) == checksum_of(state_)) return true;
  log_warning("the outbox's record of the last flight is damaged, so a new flight begins");
  return false;
}

std::uint64_t Outbox::checksum_of(const State& state) const {
  const Progress& progress = state.progress;
  return checksum(join_text(state.flight, " ", state.next_sequence, " ", progress.lines, " ",
                            progress.lines_lost, " ", progress.ended, " ", progress.lines_deferred,
                            " ", progress.caught_up, " ", progress.spent_mj, " ",
                            describe(identity_)));
}

std::vector<EarlierFlight> Outbox::earlier_flights() {
  return {};
}

hal::Condition Outbox::condition() const {
  return {"disk"};
}

std::optional<Packet> Outbox::manifest() {
  hal::Rows row = database_.query("SELECT bytes FROM manifest");
  return row.next() ? unseal_intact(row.bytes(0)) : std::nullopt;
}

/// Stores what `body` does to the database and to the state. False if the disk had no room for it.
template <class Body>
bool Outbox::try_change(const Body& body) {
  const State before = state_;
  try {
    database_.transaction([&] {
      body();
      const Progress& progress = state_.progress;
      if (state_.next_sequence == before.next_sequence && progress == before.progress) return;
      database_.run("REPLACE INTO flight VALUES (1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", state_.flight,
                    describe(identity_), state_.next_sequence, progress.lines, progress.lines_lost,
                    std::uint64_t{progress.ended}, progress.lines_deferred, progress.caught_up,
                    progress.spent_mj, checksum_of(state_));
    });
  } catch (const hal::DiskFull&) {
    state_ = before;
    return false;
  }
  // Ever more rarely, so that a long outage does not fill the log as well.
  if (std::bit_width(state_.dropped) > std::bit_width(before.dropped)) {
    log_warning(join_text("the outbox has dropped ", state_.dropped, " messages so far"));
  }
  return true;
}

std::size_t Outbox::add(std::span<const OutboxEntry> products) {
  if (products.empty()) return 0;
  const bool fitted = try_change([&] {
    for (const OutboxEntry& product : products) insert(product);
    while (state_.bytes > quota_bytes_) {
      Dropped notice{"quota"};
      shed(state_.bytes - quota_bytes_ + quota_bytes_ / kShedShare, kMostDroppedMessages,
           Priority::event, notice);
      report(notice);
      if (count_messages(notice) < kMostDroppedMessages) break;
    }
  });
  std::size_t added = 0;
  for (; added < products.size() && (fitted || add_on_full_disk(products[added])); ++added) {
    if (products[added].on_stored) products[added].on_stored();
  }
  return added;
}

bool Outbox::add_on_full_disk(const OutboxEntry& product) {
  const bool is_essential = product.role != OutboxEntry::Role::ordinary;
  const std::uint64_t wanted_bytes = product.payload.size() + kNoticeRoomBytes;
  for (;;) {
    if (try_change([&] { insert(product); })) return true;
    const std::size_t messages = size();
    const std::uint64_t held_bytes = bytes();
    const bool changed = try_change([&] {
      Dropped notice{"disk"};
      shed(wanted_bytes, kMostShedOnFullDisk, is_essential ? Priority::event : product.priority,
           notice);
      report(notice);
    });
    if (!changed || (size() >= messages && bytes() >= held_bytes)) break;
  }
  if (is_essential || product.payload.empty()) return false;
  // The notice is more urgent than the product, and may take room that the product could not.
  const auto drop_it = [&](std::uint64_t shed_bytes) {
    return try_change([&] {
      Dropped notice{"disk"};
      shed(shed_bytes, kMostShedOnFullDisk, Priority::event, notice);
      add_to_notice(notice, {state_.flight, state_.next_sequence++}, product.priority,
                    product.payload);
      state_.progress = product.progress.value_or(state_.progress);
      report(notice);
    });
  };
  return drop_it(0) || drop_it(kNoticeRoomBytes);
}

void Outbox::insert(const OutboxEntry& product) {
  state_.progress = product.progress.value_or(state_.progress);
  state_.model_id = product.model_id.value_or(state_.model_id);
  if (product.payload.empty()) return;
  const Envelope envelope{.vehicle = identity_.vehicle,
                          .flight = state_.flight,
                          .sequence = state_.next_sequence++,
                          .priority = product.priority,
                          .model_id = state_.model_id,
                          .tier = product.tier};
  const std::string bytes = seal({envelope, product.payload});
  database_.run(
      "INSERT INTO packets (flight, sequence, priority, essential, bytes) VALUES (?, ?, ?, ?, ?)",
      envelope.flight, envelope.sequence, std::uint64_t(envelope.priority),
      std::uint64_t{product.role != OutboxEntry::Role::ordinary}, bytes);
  if (product.role == OutboxEntry::Role::manifest)
    database_.run("REPLACE INTO manifest VALUES (1, ?)", bytes);
  ++state_.messages;
  state_.bytes += bytes.size() + kRowBytes;
}

void Outbox::erase(const PacketId& message) {
  const auto& [flight, sequence] = message;
  const std::uint64_t bytes =
      database_.number("SELECT length(bytes) + ? FROM packets WHERE flight = ? AND sequence = ?",
                       kRowBytes, flight, sequence);
  state_.messages -=
      database_.run("DELETE FROM packets WHERE flight = ? AND sequence = ?", flight, sequence);
  state_.bytes -= bytes;
}

/// Drops until it has freed `bytes` or dropped `messages`, sparing what is above `most_urgent`.
void Outbox::shed(std::uint64_t bytes, std::size_t messages, Priority most_urgent,
                  Dropped& notice) {
  const std::uint64_t goal = state_.bytes - std::min(state_.bytes, bytes);
  for (auto level = static_cast<int>(Priority::bulk); level >= static_cast<int>(most_urgent);
       --level) {
    for (std::uint64_t after = 0; state_.bytes > goal && messages > 0; --messages) {
      PacketId id;
      {
        hal::Rows row = database_.query(
            "SELECT id, flight, sequence, bytes FROM packets WHERE priority = ? AND id > ? "
            "AND NOT essential ORDER BY id LIMIT 1",
            std::uint64_t(level), after);
        if (!row.next()) break;
        after = row.number(0);
        id = {row.number(1), row.number(2)};
        add_to_notice(notice, id, Priority(level),
                      unseal_intact(row.bytes(3)).value_or(Packet{}).payload);
      }
      erase(id);
    }
    // A more urgent message goes only if it must, and not for the sake of a margin.
    if (!notice.runs.empty() && state_.bytes < quota_bytes_) return;
  }
}

void Outbox::report(const Dropped& notice) {
  state_.dropped += count_messages(notice);
  if (!notice.runs.empty() && state_.flight != 0) insert({encode_message(notice)});
}

void Outbox::remove(std::span<const PacketId> messages) {
  if (messages.empty() || try_change([&] {
        for (const PacketId& id : messages) erase(id);
      }))
    return;
  if (messages.size() == 1) throw hal::DiskFull("the outbox's disk has no room even to delete");
  remove(messages.first(messages.size() / 2));
  remove(messages.subspan(messages.size() / 2));
}

bool Outbox::holds(const PacketId& message) {
  return database_.number("SELECT 1 FROM packets WHERE flight = ? AND sequence = ?", message.flight,
                          message.sequence) != 0;
}

std::optional<Packet> Outbox::next(std::optional<Priority> rival) {
  const std::size_t levels = rival ? static_cast<std::size_t>(*rival) : last_row_given_.size();
  for (std::size_t level = 0; level < levels;) {
    PacketId id;
    {
      hal::Rows row = database_.query(
          "SELECT id, flight, sequence, bytes FROM packets WHERE priority = ? AND id > ? "
          "ORDER BY id LIMIT 1",
          level, last_row_given_.at(level));
      if (!row.next()) {
        ++level;
        continue;
      }
      last_row_given_.at(level) = row.number(0);
      id = {row.number(1), row.number(2)};
      std::optional<Packet> packet = unseal_intact(row.bytes(3));
      if (packet && id == PacketId{packet->envelope.flight, packet->envelope.sequence})
        return packet;
    }
    log_warning(join_text("message ", id.sequence, " of flight ", flight_name(id.flight),
                          " was damaged on disk and is dropped"));
    try_change([&] {
      erase(id);
      report({"damage", {{id.flight, id.sequence, 1, static_cast<Priority>(level)}}});
    });
    level = 0;
  }
  return {};
}

}  // namespace swathe::firmware
