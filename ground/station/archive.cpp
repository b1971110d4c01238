#include "ground/station/archive.hpp"

#include <algorithm>

#include "ground/station/product_folder.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

using kernels::require;

constexpr hal::DatabaseFormat kFormat{"a station's archive", 0x53574753, Archive::kFormatVersion,
                                      R"(
  CREATE TABLE flights (number INTEGER PRIMARY KEY, id INTEGER UNIQUE, vehicle BLOB,
                        samples INTEGER, expected_lines INTEGER, lines INTEGER,
                        lines_received INTEGER, packets INTEGER, sequences INTEGER,
                        dropped INTEGER, ended INTEGER, manifest BLOB);
  CREATE TABLE dropped (flight INTEGER, sequence INTEGER, PRIMARY KEY (flight, sequence));
  CREATE TABLE packets (number INTEGER PRIMARY KEY, flight INTEGER, sequence INTEGER, bytes BLOB,
                        UNIQUE (flight, sequence));
  CREATE TABLE logs (flight INTEGER PRIMARY KEY, bytes INTEGER);
  CREATE TABLE published (number INTEGER);
  INSERT INTO published VALUES (0))"};

void set_samples(FlightRecord& flight, std::size_t samples) {
  require(flight.samples == 0 || flight.samples == samples, "the packet has ", samples,
          " samples a line, but its flight has ", flight.samples);
  flight.samples = samples;
}

/// A message of a kind that is not known here is kept all the same, for a later release to read.
void count(FlightRecord& flight, const firmware::Envelope& envelope,
           const firmware::AnyMessage& message) {
  require(envelope.vehicle == flight.vehicle, "the packet's flight belongs to another vehicle");
  require(!std::holds_alternative<firmware::Ack>(message), "a station takes no acknowledgements");
  if (const auto* manifest = std::get_if<firmware::Manifest>(&message)) {
    set_samples(flight, manifest->samples);
    flight.expected_lines = manifest->expected_lines;
  } else if (const auto* tile = std::get_if<firmware::ClassTile>(&message)) {
    set_samples(flight, tile->samples);
    flight.lines = std::max(flight.lines, tile->first_line + tile->lines);
    flight.lines_received += tile->lines - tile->lost_lines.size();
  } else if (const auto* layer = std::get_if<firmware::LayerTile>(&message)) {
    set_samples(flight, layer->samples);
    flight.lines = std::max(flight.lines, layer->first_line + layer->lines);
  } else if (const auto* raster = std::get_if<firmware::RasterTile>(&message);
             raster != nullptr && has_known_type(*raster)) {
    set_samples(flight, raster->samples);
    // A tile that the flight's folder may refuse for its gap must not lengthen the other maps.
    if (raster->first_line <= flight.lines + kMostGapBytes / sizeof(float) / flight.samples)
      flight.lines = std::max(flight.lines, raster->first_line + raster->lines);
  } else if (const auto* end = std::get_if<firmware::FlightEnd>(&message)) {
    flight.lines = std::max(flight.lines, end->lines);
    flight.ended = true;
  }
  firmware::check_flight_size(flight.lines, flight.samples);
  ++flight.packets;
  flight.sequences = std::max(flight.sequences, envelope.sequence + 1);
}

}  // namespace

Archive::Archive(const std::filesystem::path& folder)
    : database_(folder / "station.sqlite", kFormat) {}

bool Archive::has(const firmware::PacketId& message) {
  return database_.number("SELECT 1 FROM packets WHERE flight = ? AND sequence = ?", message.flight,
                          message.sequence) != 0;
}

std::uint64_t Archive::add(const firmware::Packet& packet, const firmware::AnyMessage& message,
                           std::string_view bytes) {
  const firmware::Envelope& envelope = packet.envelope;
  const std::optional<FlightRecord> known = flight(envelope.flight);
  FlightRecord record = known ? *known : begin_flight(envelope);
  count(record, envelope, message);

  // It may have been on its way already when the vehicle dropped it.
  record.dropped -= database_.run("DELETE FROM dropped WHERE flight = ? AND sequence = ?",
                                  envelope.flight, envelope.sequence);
  save(record);
  if (std::holds_alternative<firmware::Manifest>(message)) {
    database_.run("UPDATE flights SET manifest = ? WHERE id = ?", packet.payload, record.id);
  }
  database_.run("INSERT INTO packets (flight, sequence, bytes) VALUES (?, ?, ?)", envelope.flight,
                envelope.sequence, bytes);
  if (const auto* notice = std::get_if<firmware::Dropped>(&message)) {
    for (const firmware::Dropped::Run& run : notice->runs) note_dropped(run, envelope.vehicle);
  }
  return database_.number("SELECT max(number) FROM packets");
}

/// A later flight's notices may have come before it.
FlightRecord Archive::begin_flight(const firmware::Envelope& envelope) {
  hal::Rows row = database_.query(
      "SELECT max(sequence) + 1, count(*) FROM dropped WHERE flight = ?", envelope.flight);
  row.next();
  return {.id = envelope.flight,
          .vehicle = envelope.vehicle,
          .sequences = row.number(0),
          .dropped = row.number(1)};
}

void Archive::note_dropped(const firmware::Dropped::Run& run, const std::string& vehicle) {
  std::optional<FlightRecord> record = flight(run.flight);
  if (record && record->vehicle != vehicle) return;
  const std::uint64_t end = run.first_sequence + run.messages;
  std::uint64_t added = 0;
  for (std::uint64_t sequence = run.first_sequence; sequence < end; ++sequence) {
    if (has({run.flight, sequence})) continue;
    added += database_.run("INSERT OR IGNORE INTO dropped VALUES (?, ?)", run.flight, sequence);
  }
  if (!record) return;
  record->dropped += added;
  record->sequences = std::max(record->sequences, end);
  save(*record);
}

std::vector<Gap> Archive::gaps(std::size_t most) {
  std::vector<Gap> found;
  hal::Rows flights = database_.query(
      "SELECT id FROM flights WHERE sequences > packets + dropped ORDER BY number DESC");
  while (found.size() < most && flights.next()) {
    hal::Rows rows = database_.query(R"(
      SELECT first, sequence - first FROM (
        SELECT sequence, lag(sequence, 1, -1) OVER (ORDER BY sequence) + 1 AS first FROM (
          SELECT sequence FROM packets WHERE flight = ?1
          UNION SELECT sequence FROM dropped WHERE flight = ?1))
      WHERE sequence > first LIMIT ?2)",
                                     flights.number(0), most - found.size());
    while (rows.next()) found.push_back({flights.number(0), rows.number(0), rows.number(1)});
  }
  return found;
}

void Archive::save(const FlightRecord& flight) {
  database_.run("INSERT OR IGNORE INTO flights (id, vehicle) VALUES (?, ?)", flight.id,
                flight.vehicle);
  database_.run(
      "UPDATE flights SET samples = ?, expected_lines = ?, lines = ?, lines_received = ?, "
      "packets = ?, sequences = ?, dropped = ?, ended = ? WHERE id = ?",
      flight.samples, flight.expected_lines, flight.lines, flight.lines_received, flight.packets,
      flight.sequences, flight.dropped, std::uint64_t{flight.ended}, flight.id);
}

std::optional<Archive::Entry> Archive::entry_after(std::uint64_t number) {
  hal::Rows row = database_.query(
      "SELECT number, bytes FROM packets WHERE number > ? ORDER BY number LIMIT 1", number);
  if (!row.next()) return {};
  return Entry{row.number(0), row.bytes(1)};
}

std::optional<FlightRecord> Archive::flight(std::uint64_t id) {
  hal::Rows row = database_.query(
      "SELECT vehicle, samples, expected_lines, lines, lines_received, packets, sequences, "
      "dropped, ended "
      "FROM flights WHERE id = ?",
      id);
  if (!row.next()) return {};
  return FlightRecord{id,
                      row.bytes(0),
                      row.number(1),
                      row.number(2),
                      row.number(3),
                      row.number(4),
                      row.number(5),
                      row.number(6),
                      row.number(7),
                      row.number(8) != 0};
}

std::optional<FlightRecord> Archive::latest_flight() {
  hal::Rows row = database_.query("SELECT id FROM flights ORDER BY number DESC LIMIT 1");
  if (!row.next()) return {};
  return flight(row.number(0));
}

std::vector<FlightRecord> Archive::latest_flights(std::size_t most) {
  std::vector<FlightRecord> flights;
  hal::Rows row = database_.query("SELECT id FROM flights ORDER BY number DESC LIMIT ?", most);
  while (row.next()) flights.push_back(flight(row.number(0)).value());
  std::ranges::reverse(flights);
  return flights;
}

firmware::Manifest Archive::manifest(std::uint64_t flight) {
  hal::Rows row =
      database_.query("SELECT manifest FROM flights WHERE id = ? AND manifest NOT NULL", flight);
  if (!row.next()) return {};
  return std::get<firmware::Manifest>(firmware::decode_message(row.bytes(0)));
}

std::uint64_t Archive::published() {
  return database_.number("SELECT number FROM published");
}

void Archive::set_published(std::uint64_t number) {
  database_.run("UPDATE published SET number = ?", number);
}

std::uint64_t Archive::published_log_bytes(std::uint64_t flight) {
  return database_.number("SELECT bytes FROM logs WHERE flight = ?", flight);
}

void Archive::set_published_log_bytes(std::uint64_t flight, std::uint64_t bytes) {
  database_.run("INSERT OR REPLACE INTO logs VALUES (?, ?)", flight, bytes);
}

}  // namespace swathe::ground
