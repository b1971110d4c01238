// What the outbox knows of its flights: how far each has come, and its preamble.

#include <algorithm>
#include <random>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "firmware/outbox/outbox.hpp"
#include "firmware/outbox/stored_message.hpp"
#include "firmware/supervision/log.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using kernels::join_text;

/// Of one flight, besides its manifest. A resumed flight repeats them, which adds none.
constexpr std::uint64_t kMostPreambleMessages = 16;

/// All that a flight must share with another to resume it.
std::string describe(const FlightIdentity& identity) {
  return join_text(identity.model_id, "\n", identity.tile_lines, "\n", identity.vehicle, "\n",
                   identity.source);
}

FlightIdentity parse_identity(const std::string& description) {
  FlightIdentity identity;
  std::istringstream text(description);
  (text >> identity.model_id >> identity.tile_lines).ignore();
  std::getline(text, identity.vehicle);
  std::getline(text, identity.source, '\0');
  return identity;
}

/// In the order of the column `numbers`. A later release may add more at the end.
void for_each_number(auto& flight, const auto& visit) {
  auto& progress = flight.progress;
  const auto visit_all = [&](auto&... numbers) { (visit(numbers), ...); };
  visit_all(flight.next_sequence, flight.model_id, flight.last_stored_us, progress.lines,
            progress.lines_lost, progress.ended, progress.lines_deferred, progress.caught_up,
            progress.spent_mj, progress.spent_ms, progress.lines_paused);
  for (auto& lines : progress.lost_by_reason) visit(lines);
}

/// Of a row of the table `flights`.
std::uint64_t record_checksum(const auto& flight, std::string_view numbers) {
  return checksum(
      join_text(flight.id, " ", numbers, describe(flight.identity), "\n", flight.identity.layout));
}

/// Of the row of the table `flight`.
std::uint64_t last_flight_checksum(const auto& flight) {
  const Progress& progress = flight.progress;
  return checksum(join_text(flight.id, " ", flight.next_sequence, " ", progress.lines, " ",
                            progress.lines_lost, " ", progress.ended, " ", progress.lines_deferred,
                            " ", progress.caught_up, " ", progress.spent_mj, " ",
                            describe(flight.identity)));
}

}  // namespace

std::uint64_t draw_flight_id() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>(1)(device);
}

void Outbox::load_flights() {
  std::vector<FlightRecord>& flights = state_.earlier;
  if (database_.has_table("flights")) {
    hal::Rows row = database_.query(
        "SELECT id, identity, layout, numbers, checksum FROM flights ORDER BY rowid");
    while (row.next()) {
      FlightRecord flight{row.number(0), parse_identity(row.bytes(1))};
      flight.identity.layout = row.bytes(2);
      std::istringstream numbers(row.bytes(3));
      for_each_number(flight, [&](auto& number) { numbers >> number; });
      if (row.number(4) == record_checksum(flight, row.bytes(3))) {
        flights.push_back(std::move(flight));
      } else {
        log_warning("the outbox's record of a flight is damaged, and is dropped");
      }
    }
  }

  std::optional<FlightRecord> last = load_last_flight();
  may_resume_ = last.has_value();
  if (!last) return;
  if (flights.empty() || flights.back().id != last->id) {
    // The first release has flown since, and it deletes what earlier flights deferred.
    flights = {std::move(*last)};
  } else if (last_flight_checksum(flights.back()) != last_flight_checksum(*last)) {
    last->progress.lines_paused = flights.back().progress.lines_paused;
    flights.back() = std::move(*last);
  }
}

/// The table `flight` has as much of the last flight as the first release reads and writes.
std::optional<Outbox::FlightRecord> Outbox::load_last_flight() {
  if (!database_.has_table("flight")) return {};
  hal::Rows row = database_.query(
      "SELECT id, identity, next_sequence, lines, lines_lost, ended, lines_deferred, caught_up, "
      "spent_mj, checksum FROM flight");
  if (!row.next()) return {};
  FlightRecord flight{row.number(0),
                      parse_identity(row.bytes(1)),
                      row.number(2),
                      {row.number(3), row.number(4), row.number(5) != 0, row.number(6),
                       row.number(7), row.number(8)}};
  flight.model_id = flight.identity.model_id;
  if (row.number(9) == last_flight_checksum(flight)) return flight;
  log_warning("the outbox's record of the last flight is damaged, so a new flight begins");
  return {};
}

bool Outbox::resume_or_begin(const FlightIdentity& identity, OutboxEntry manifest) {
  std::vector<FlightRecord>& earlier = state_.earlier;
  if (flight() != 0) earlier.push_back(state_.current);
  if (identity.is_of_service()) {
    const auto same =
        std::ranges::find(earlier, describe(identity),
                          [](const FlightRecord& flight) { return describe(flight.identity); });
    if (same != earlier.end()) std::rotate(same, same + 1, earlier.end());
    may_resume_ = !earlier.empty();
  }
  const bool resumes = std::exchange(may_resume_, true) && !identity.source.empty() &&
                       describe(earlier.back().identity) == describe(identity) &&
                       (!earlier.back().progress.ended || identity.is_of_service() ||
                        state_.spans.contains(earlier.back().id));
  state_.current =
      resumes ? earlier.back() : FlightRecord{identity.id != 0 ? identity.id : draw_flight_id()};
  state_.current.identity = identity;
  state_.current.model_id = manifest.model_id.value_or(identity.model_id);
  if (resumes) earlier.pop_back();
  forget_earlier_flights();
  state_.flights_saved = false;
  // What was found at the start is shown from now, however long the self-test took.
  if (trouble_.state != hal::PartState::good)
    note_trouble(trouble_.state, trouble_.reason, trouble_.text);

  spare_preamble_.clear();
  if (resumes) {
    survive([this] { spare_preamble_ = load_preamble(flight()); });
    return true;
  }
  manifest.role = OutboxEntry::Role::manifest;
  if (add({&manifest, 1}) == 0) throw hal::DiskFull("the outbox's disk has no room for a manifest");
  return false;
}

void Outbox::forget_earlier_flights() {
  std::vector<FlightRecord>& earlier = state_.earlier;
  std::erase_if(earlier, [](const FlightRecord& flight) {
    return flight.progress.ended && !flight.identity.is_of_service();
  });
  const auto others = std::ranges::stable_partition(
      earlier, [](const FlightRecord& flight) { return flight.identity.is_of_service(); });
  const std::size_t of_service = std::min(earlier.size() - others.size(), kMostServiceFlights);
  earlier.erase(earlier.begin(), others.begin() - static_cast<std::ptrdiff_t>(of_service));
  while (earlier.size() > of_service + kMostEarlierFlights) {
    // The latest is spared, since its budget may go on.
    const auto oldest = std::ranges::min_element(
        earlier.begin() + static_cast<std::ptrdiff_t>(of_service), earlier.end() - 1, {},
        [](const auto& flight) { return flight.progress.lines_deferred > 0; });
    log_warning(join_text("flight ", flight_name(oldest->id), " never ended, and is given up with ",
                          oldest->progress.lines_deferred, " deferred lines"));
    earlier.erase(oldest);
  }
}

bool Outbox::knows(std::uint64_t flight_id) const {
  return flight_id == flight() ||
         std::ranges::count(state_.earlier, flight_id, &FlightRecord::id) > 0;
}

std::vector<EarlierFlight> Outbox::earlier_flights() {
  std::vector<EarlierFlight> flights;
  for (const FlightRecord& flight : state_.earlier) {
    if (flight.progress.ended) continue;
    flights.push_back({.id = flight.id,
                       .identity = flight.identity,
                       .progress = flight.progress,
                       .last_stored = UnixTime(UnixTime::duration(flight.last_stored_us))});
  }
  for (EarlierFlight& flight : flights) {
    if (const std::optional<Packet> manifest = manifest_of(flight.id))
      flight.manifest = decode_as<Manifest>(manifest->payload);
  }
  return flights;
}

/// Takes over the entry's progress and model, and gives the flight that it belongs to.
Outbox::FlightRecord& Outbox::advance_flight(const OutboxEntry& product) {
  FlightRecord* flight = &state_.current;
  if (product.flight != 0 && product.flight != flight->id) {
    const auto found = std::ranges::find(state_.earlier, product.flight, &FlightRecord::id);
    if (found == state_.earlier.end())
      throw std::logic_error("the outbox does not know flight " + flight_name(product.flight));
    flight = &*found;
  }
  flight->progress = product.progress.value_or(flight->progress);
  if (product.model_id) flight->model_id = *product.model_id;
  return *flight;
}

void Outbox::save_flights(const State& before) {
  if (flight() == 0) return;
  const auto now_us = std::max<std::int64_t>(date_now().time_since_epoch().count(), 0);
  const auto save_if_changed = [&](FlightRecord& flight, const FlightRecord& old) {
    const bool changed =
        flight.next_sequence != old.next_sequence || flight.progress != old.progress;
    if (changed) flight.last_stored_us = static_cast<std::uint64_t>(now_us);
    if (changed || !state_.flights_saved) save_flight(flight);
  };
  if (!state_.flights_saved) database_.run("DELETE FROM flights");
  for (std::size_t index = 0; index < state_.earlier.size(); ++index)
    save_if_changed(state_.earlier[index], before.earlier[index]);
  save_if_changed(state_.current, before.current);
  if (std::exchange(state_.flights_saved, true)) return;
  database_.run(
      "DELETE FROM preamble WHERE flight NOT IN (SELECT id FROM flights) "
      "AND NOT EXISTS (SELECT 1 FROM packets WHERE packets.flight = preamble.flight)");
}

void Outbox::save_flight(const FlightRecord& record) {
  std::string numbers;
  for_each_number(record, [&](std::uint64_t number) { numbers += std::to_string(number) + " "; });
  const std::string identity = describe(record.identity);
  const std::uint64_t sum = record_checksum(record, numbers);
  if (database_.run("UPDATE flights SET numbers = ?, checksum = ? WHERE id = ?", numbers, sum,
                    record.id) == 0) {
    database_.run("INSERT INTO flights VALUES (?, ?, ?, ?, ?)", record.id, identity,
                  record.identity.layout, numbers, sum);
  }
  if (record.id != flight()) return;
  const Progress& progress = record.progress;
  database_.run("REPLACE INTO flight VALUES (1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", record.id, identity,
                record.next_sequence, progress.lines, progress.lines_lost,
                std::uint64_t{progress.ended}, progress.lines_deferred, progress.caught_up,
                progress.spent_mj, last_flight_checksum(record));
}

Outbox::Preamble Outbox::load_preamble(std::uint64_t flight) {
  Preamble messages;
  if (!database_.has_table("preamble")) return messages;
  hal::Rows row = database_.query("SELECT key, bytes FROM preamble WHERE flight = ?", flight);
  while (row.next()) messages.emplace(row.number(0), row.bytes(1));
  return messages;
}

void Outbox::keep_in_preamble(std::uint64_t flight_id, std::uint64_t key, std::string_view bytes) {
  database_.run("REPLACE INTO preamble VALUES (?, ?, ?)", flight_id, key, bytes);
  database_.run(
      "DELETE FROM preamble WHERE rowid IN (SELECT rowid FROM preamble WHERE flight = ? "
      "AND key != 0 ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
      flight_id, kMostPreambleMessages);
  // The first release looks for it here.
  if (key == 0 && flight_id == flight())
    database_.run("REPLACE INTO manifest VALUES (1, ?)", bytes);
}

std::optional<Packet> Outbox::manifest_of(std::uint64_t flight) {
  Preamble messages;
  survive([&] { messages = load_preamble(flight); });
  return unseal_intact(messages[0]);
}

std::optional<Packet> Outbox::manifest() {
  return manifest_of(flight() == 0 && may_resume_ ? state_.earlier.back().id : flight());
}

std::vector<Packet> Outbox::preamble(std::uint64_t flight) {
  Preamble messages;
  survive([&] { messages = load_preamble(flight); });
  std::vector<Packet> packets;
  for (const auto& [key, bytes] : messages) {
    if (std::optional<Packet> packet = unseal_intact(bytes)) packets.push_back(std::move(*packet));
  }
  // A later codebook replaces an earlier one, so they must arrive in their order.
  const auto rest = packets.begin() + (messages.contains(0) && !packets.empty() ? 1 : 0);
  std::ranges::sort(rest, packets.end(), {},
                    [](const Packet& packet) { return packet.envelope.sequence; });
  return packets;
}

}  // namespace swathe::firmware
