#include "firmware/outbox.hpp"

#include <random>
#include <stdexcept>

#include "firmware/log.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using kernels::join_text;

// `flight` has one row. Each of `packets` holds the bytes for the link, checksum included.
constexpr hal::DatabaseFormat kFormat{"an outbox", 0x53574F42, Outbox::kFormatVersion, R"(
  CREATE TABLE flight (only INTEGER PRIMARY KEY, id INTEGER, identity BLOB, next_sequence INTEGER,
                       lines INTEGER, lines_lost INTEGER, ended INTEGER, lines_deferred INTEGER,
                       caught_up INTEGER, spent_mj INTEGER, checksum INTEGER);
  CREATE TABLE packets (id INTEGER PRIMARY KEY AUTOINCREMENT, flight INTEGER, sequence INTEGER,
                        priority INTEGER, bytes BLOB, UNIQUE (flight, sequence)))"};

std::string describe(const FlightIdentity& identity) {
  return join_text(identity.model_id, "\n", identity.tile_lines, "\n", identity.vehicle, "\n",
                   identity.source);
}

/// Random, since a vehicle may know neither the date nor its earlier flights.
std::uint64_t draw_flight_id() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>(1)(device);
}

bool is_intact(const StoredPacket& packet) {
  try {
    const Envelope envelope = unseal(packet.bytes).envelope;
    return packet.id == PacketId{envelope.flight, envelope.sequence};
  } catch (const std::invalid_argument&) {
    return false;
  }
}

}  // namespace

Outbox::Outbox(const std::filesystem::path& folder)
    : database_(folder / "outbox.sqlite", kFormat),
      size_(database_.number("SELECT count(*) FROM packets")) {}

bool Outbox::resume_or_begin(const FlightIdentity& identity, const Product& manifest) {
  identity_ = identity;
  const std::optional<Record> unfinished = unfinished_flight();
  record_ = unfinished.value_or(Record{draw_flight_id()});
  if (!unfinished) add({&manifest, 1});
  return unfinished.has_value();
}

std::optional<Outbox::Record> Outbox::unfinished_flight() {
  if (identity_.source.empty()) return {};
  hal::Rows row = database_.query(
      "SELECT id, next_sequence, lines, lines_lost, ended, lines_deferred, caught_up, spent_mj, "
      "checksum FROM flight WHERE identity = ? "
      "AND (NOT ended OR EXISTS (SELECT 1 FROM packets WHERE packets.flight = flight.id))",
      describe(identity_));
  if (!row.next()) return {};
  const Record record{row.number(0),
                      row.number(1),
                      {row.number(2), row.number(3), row.number(4) != 0, row.number(5),
                       row.number(6), row.number(7)}};
  if (row.number(8) == checksum_of(record)) return record;
  log_warning("the outbox's record of the last flight is damaged, so a new flight begins");
  return {};
}

std::uint64_t Outbox::checksum_of(const Record& record) const {
  const Progress& progress = record.progress;
  return checksum(join_text(record.flight, " ", record.next_sequence, " ", progress.lines, " ",
                            progress.lines_lost, " ", progress.ended, " ", progress.lines_deferred,
                            " ", progress.caught_up, " ", progress.spent_mj, " ",
                            describe(identity_)));
}

void Outbox::add(std::span<const Product> products) {
  if (products.empty()) return;
  Record record = record_;
  database_.transaction([&] {
    for (const Product& product : products) {
      record.progress = product.progress.value_or(record.progress);
      if (product.payload.empty()) continue;
      const Envelope envelope{.vehicle = identity_.vehicle,
                              .flight = record.flight,
                              .sequence = record.next_sequence++,
                              .priority = product.priority,
                              .model_id = identity_.model_id,
                              .tier = product.tier};
      database_.run("INSERT INTO packets (flight, sequence, priority, bytes) VALUES (?, ?, ?, ?)",
                    envelope.flight, envelope.sequence, std::uint64_t(envelope.priority),
                    seal({envelope, product.payload}));
    }
    database_.run("REPLACE INTO flight VALUES (1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", record.flight,
                  describe(identity_), record.next_sequence, record.progress.lines,
                  record.progress.lines_lost, std::uint64_t{record.progress.ended},
                  record.progress.lines_deferred, record.progress.caught_up,
                  record.progress.spent_mj, checksum_of(record));
  });
  size_ += record.next_sequence - record_.next_sequence;
  record_ = record;
  for (const Product& product : products) {
    if (product.on_stored) product.on_stored();
  }
}

void Outbox::remove(std::span<const PacketId> packets) {
  if (packets.empty()) return;
  std::size_t removed = 0;
  database_.transaction([&] {
    for (const auto& [flight, sequence] : packets) {
      removed +=
          database_.run("DELETE FROM packets WHERE flight = ? AND sequence = ?", flight, sequence);
    }
  });
  size_ -= removed;
}

std::optional<StoredPacket> Outbox::next() {
  for (;;) {
    StoredPacket packet;
    {
      hal::Rows row = database_.query(
          "SELECT id, flight, sequence, bytes FROM packets WHERE id > ? ORDER BY id LIMIT 1",
          last_row_given_);
      if (!row.next()) return {};
      last_row_given_ = row.number(0);
      packet = {{row.number(1), row.number(2)}, row.bytes(3)};
    }
    if (is_intact(packet)) return packet;
    log_warning(join_text("packet ", packet.id.sequence, " of flight ",
                          flight_name(packet.id.flight), " was damaged on disk and is dropped"));
    size_ -= database_.run("DELETE FROM packets WHERE id = ?", last_row_given_);
  }
}

}  // namespace swathe::firmware
