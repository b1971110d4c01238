#include "firmware/outbox/outbox.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "firmware/outbox/stored_message.hpp"
#include "firmware/supervision/log.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using kernels::join_text;

constexpr const char* kFileName = "outbox.sqlite";

// `flight` and `manifest` have one row. Each `bytes` is a whole message, sealed with its checksum.
// A tile's commit changes some eight pages besides those of its messages, so they are small.
constexpr hal::DatabaseFormat kFormat{.name = "an outbox",
                                      .application_id = 0x53574F42,
                                      .version = Outbox::kFormatVersion,
                                      .schema = R"(
  CREATE TABLE flight (only INTEGER PRIMARY KEY, id INTEGER, identity BLOB, next_sequence INTEGER,
                       lines INTEGER, lines_lost INTEGER, ended INTEGER, lines_deferred INTEGER,
                       caught_up INTEGER, spent_mj INTEGER, checksum INTEGER);
  CREATE TABLE manifest (only INTEGER PRIMARY KEY, bytes BLOB);
  CREATE TABLE packets (id INTEGER PRIMARY KEY AUTOINCREMENT, flight INTEGER, sequence INTEGER,
                        priority INTEGER, essential INTEGER, bytes BLOB, UNIQUE (flight, sequence));
  CREATE INDEX by_priority ON packets (priority))",
                                      .outlasts_full_disk = true,
                                      .page_bytes = 1024};

/// A commit that takes longer holds back alerts, and soon the tiles behind it.
constexpr std::chrono::seconds kSlowCommit{5};

/// The first release neither made these tables nor minds them.
void add_tables(hal::Database& database) {
  database.transaction([&] {
    database.run(
        "CREATE TABLE IF NOT EXISTS flights (id INTEGER, identity BLOB, layout BLOB, "
        "numbers BLOB, checksum INTEGER)");
    database.run(
        "CREATE TABLE IF NOT EXISTS preamble (flight INTEGER, key INTEGER, bytes BLOB, "
        "UNIQUE (flight, key))");
    database.run("INSERT OR IGNORE INTO preamble SELECT id, 0, bytes FROM flight, manifest");
  });
}

/// An outbox always has a log or a journal beside it, so one that is alone shows a removal.
hal::Condition condition_at_start(const std::filesystem::path& path) {
  const auto has = [&](const char* suffix) {
    std::error_code unknown;
    return std::filesystem::exists(path.string() + suffix, unknown);
  };
  if (has("") || !(has("-wal") || has("-journal"))) return {"disk"};
  return {"disk", hal::PartState::degraded, "removed",
          join_text(kFileName, " was removed since the last start, with any messages that waited")};
}

/// How many of the entries make up the first group. 0 if its end is missing.
std::size_t first_group_size(std::span<const OutboxEntry> entries) {
  const auto last = std::ranges::find(entries, false, &OutboxEntry::joins_next);
  return last == entries.end() ? 0 : static_cast<std::size_t>(last - entries.begin()) + 1;
}

bool is_in_preamble(const OutboxEntry& entry) {
  return entry.role == OutboxEntry::Role::manifest || entry.role == OutboxEntry::Role::preamble;
}

}  // namespace

Outbox::Outbox(const std::filesystem::path& folder, std::uint64_t quota_bytes)
    : path_(std::filesystem::absolute(folder / kFileName)),
      trouble_(condition_at_start(path_)),
      database_(open_file(folder / kFileName)),
      quota_bytes_(quota_bytes) {
  count_held();
  load_flights();
}

Outbox::Outbox(hal::Database database) : database_(std::move(database)) {
  count_held();
  load_flights();
}

OutboxSummary Outbox::summarise(const std::filesystem::path& folder) {
  if (std::error_code unknown; !exists(folder / kFileName, unknown)) return {};
  Outbox outbox(hal::Database::read_only(folder / kFileName, kFormat));
  return {outbox.size(), outbox.bytes(), outbox.earlier_flights()};
}

hal::Database Outbox::open_file(const std::filesystem::path& path) {
  hal::Database database(path, kFormat);
  add_tables(database);
  return database;
}

hal::Database Outbox::open_memory() {
  hal::Database database = hal::Database::in_memory(kFormat);
  add_tables(database);
  return database;
}

void Outbox::count_held() {
  state_.messages = state_.bytes = state_.notice_bytes = state_.last_row = 0;
  state_.spans.clear();
  if (!database_.has_table("packets")) return;
  hal::Rows row =
      database_.query("SELECT id, flight, sequence, essential, length(bytes) FROM packets");
  while (row.next()) {
    count_row({row.number(1), row.number(2)}, Kind{row.number(3)}, row.number(4));
    state_.last_row = std::max(state_.last_row, row.number(0));
  }
}

void Outbox::count_row(const PacketId& message, Kind kind, std::uint64_t bytes) {
  ++state_.messages;
  state_.bytes += bytes + kOutboxRowBytes;
  if (kind == Kind::notice) state_.notice_bytes += bytes + kOutboxRowBytes;
  Span& span = state_.spans.try_emplace(message.flight, Span{message.sequence}).first->second;
  span = {std::min(span.first, message.sequence), std::max(span.end, message.sequence + 1)};
}

/// Stores what `body` does to the database and to the state. False if the disk had no room for it.
bool Outbox::try_change(const std::function<void()>& body, Sync sync) {
  const std::uint64_t dropped_before = state_.dropped;
  const Instant start = std::chrono::steady_clock::now();
  try {
    survive([&] { commit(body, sync); });
  } catch (const hal::DiskFull&) {
    return false;
  }
  if (std::chrono::steady_clock::now() - start > kSlowCommit && !failure_) {
    note_trouble(hal::PartState::degraded, "slow",
                 "the disk of storage.dir took seconds to store a message; it may be failing, or "
                 "too slow for the recording as well");
  }
  check_file();
  // Ever more rarely, so that a long outage does not fill the log as well.
  if (std::bit_width(state_.dropped) > std::bit_width(dropped_before)) {
    log_warning(join_text("the outbox has dropped ", state_.dropped, " messages so far"));
  }
  return true;
}

void Outbox::commit(const std::function<void()>& body, Sync sync) {
  const State before = state_;
  const auto change = [&] {
    body();
    save_flights(before);
  };
  try {
    sync == Sync::now ? database_.transaction(change) : database_.unsynced_transaction(change);
  } catch (...) {
    state_ = before;
    throw;
  }
}

std::size_t Outbox::add(std::span<const OutboxEntry> products) {
  check_file();
  while (!products.empty() && products.back().joins_next)
    products = products.first(products.size() - 1);
  if (products.empty()) return 0;

  const bool fitted = try_change([&] {
    for (const OutboxEntry& product : products) insert(product);
    keep_within_quota();
  });
  std::size_t added = 0;
  while (added < products.size()) {
    const Group group = products.subspan(added, first_group_size(products.subspan(added)));
    if (!fitted && !add_on_full_disk(group)) break;
    added += group.size();
    for (const OutboxEntry& product : group) {
      if (product.on_stored) product.on_stored();
    }
  }
  if (std::ranges::any_of(products, is_in_preamble))
    survive([this] { spare_preamble_ = load_preamble(flight()); });
  merge_notices();
  return added;
}

void Outbox::insert(const OutboxEntry& product) {
  insert(product, product.role == OutboxEntry::Role::ordinary ? Kind::ordinary : Kind::essential);
}

void Outbox::insert(const OutboxEntry& product, Kind kind) {
  FlightRecord& flight = advance_flight(product);
  if (product.payload.empty()) return;
  const Envelope envelope{.vehicle = flight.identity.vehicle,
                          .flight = flight.id,
                          .sequence = flight.next_sequence++,
                          .priority = product.priority,
                          .model_id = static_cast<std::uint32_t>(flight.model_id),
                          .tier = product.tier};
  const std::string bytes = seal({envelope, product.payload});
  insert_row(envelope, kind, bytes);
  if (!is_in_preamble(product)) return;
  const bool is_manifest = product.role == OutboxEntry::Role::manifest;
  keep_in_preamble(flight.id, is_manifest ? 0 : std::uint64_t{1} + checksum(product.payload),
                   bytes);
}

/// A message that is there already is not stored again.
void Outbox::insert_row(const Envelope& envelope, Kind kind, std::string_view bytes) {
  const std::size_t inserted = database_.run(
      "INSERT OR IGNORE INTO packets VALUES (?, ?, ?, ?, ?, ?)", ++state_.last_row, envelope.flight,
      envelope.sequence, std::uint64_t(envelope.priority), std::uint64_t(kind), bytes);
  if (inserted > 0) count_row({envelope.flight, envelope.sequence}, kind, bytes.size());
}

void Outbox::erase(const PacketId& message) {
  const auto& [flight, sequence] = message;
  {
    hal::Rows row = database_.query(
        "SELECT length(bytes) + ?, essential FROM packets WHERE flight = ? AND sequence = ?",
        kOutboxRowBytes, flight, sequence);
    if (!row.next()) return;
    --state_.messages;
    state_.bytes -= row.number(0);
    if (Kind{row.number(1)} == Kind::notice) state_.notice_bytes -= row.number(0);
  }
  database_.run("DELETE FROM packets WHERE flight = ? AND sequence = ?", flight, sequence);
  if (left_on_disk_ > 0 || state_.spans[flight].first != sequence) return;
  hal::Rows oldest = database_.query(
      "SELECT sequence FROM packets WHERE flight = ? ORDER BY sequence LIMIT 1", flight);
  if (oldest.next()) {
    state_.spans[flight].first = oldest.number(0);
  } else {
    state_.spans.erase(flight);
  }
}

void Outbox::remove(std::span<const PacketId> messages) {
  const auto erase_all = [&] {
    for (const PacketId& id : messages) erase(id);
  };
  // If it was only the log that lacked room, the first try has emptied it.
  if (messages.empty() || try_change(erase_all, Sync::later) || try_change(erase_all, Sync::later))
    return;
  if (messages.size() == 1) throw hal::DiskFull("the outbox's disk has no room even to delete");
  remove(messages.first(messages.size() / 2));
  remove(messages.subspan(messages.size() / 2));
}

bool Outbox::holds(const PacketId& message) {
  bool found = false;
  survive([&] {
    found = database_.number("SELECT 1 FROM packets WHERE flight = ? AND sequence = ?",
                             message.flight, message.sequence) != 0;
  });
  return found;
}

std::optional<Packet> Outbox::next(std::optional<Priority> rival) {
  const std::size_t levels = rival ? static_cast<std::size_t>(*rival) : last_row_given_.size();
  for (std::size_t level = 0; level < levels;) {
    std::optional<PacketId> id;
    std::optional<Packet> packet;
    survive([&] {
      hal::Rows row = database_.query(
          "SELECT id, flight, sequence, bytes FROM packets WHERE priority = ? AND id > ? "
          "ORDER BY id LIMIT 1",
          level, last_row_given_.at(level));
      if (!row.next()) return;
      last_row_given_.at(level) = row.number(0);
      id = {row.number(1), row.number(2)};
      packet = unseal_intact(row.bytes(3));
    });
    if (!id) {
      ++level;
      continue;
    }
    if (packet && id == PacketId{packet->envelope.flight, packet->envelope.sequence}) return packet;
    drop_damaged(*id, static_cast<Priority>(level));
    level = 0;
  }
  return {};
}

}  // namespace swathe::firmware
