#include "firmware/processing/earlier_flights.hpp"

#include <algorithm>
#include <utility>

#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

/// Longer than a watchdog's timeout and a reboot, and shorter than a change of battery.
constexpr std::chrono::minutes kLongestRestart{2};

bool begins_with_legend(const Manifest& manifest, const Manifest& earlier) {
  const auto name = &Manifest::Class::name;
  return std::ranges::mismatch(earlier.legend, manifest.legend, {}, name, name).in1 ==
         earlier.legend.end();
}

/// Whether this flight would make of a tile what the earlier one would have made.
bool can_map(const EarlierFlight& earlier, const FlightIdentity& identity,
             const Manifest& manifest) {
  const FlightIdentity& then = earlier.identity;
  return then.model_id == identity.model_id && then.tile_lines == identity.tile_lines &&
         (then.layout.empty() || then.layout == identity.layout) && earlier.manifest &&
         earlier.manifest->samples == manifest.samples &&
         earlier.manifest->geometry == manifest.geometry &&
         begins_with_legend(manifest, *earlier.manifest);
}

pipeline::FlightEvent cut_short(const EarlierFlight& flight) {
  return {"earlier_flight", "cut_short", 0,
          kernels::join_text("flight ", flight_name(flight.id), " was cut short after ",
                             flight.progress.lines,
                             " lines; what the camera saw from then until this start is missing, "
                             "and is not counted as lost")};
}

OutboxEntry end_of(std::uint64_t flight, Progress progress) {
  progress.count_lost_in_storage(progress.lines_deferred);
  progress.ended = true;
  OutboxEntry entry = end_entry(progress);
  entry.flight = flight;
  return entry;
}

}  // namespace

EarlierFlights::Found EarlierFlights::take_over(std::vector<EarlierFlight> flights,
                                                const FlightIdentity& identity,
                                                const Manifest& manifest, DeferredStore& store) {
  Found found;
  for (EarlierFlight& flight : flights) {
    Progress& progress = flight.progress;
    if (!flight.identity.source.empty()) {
      // A replay's lines are still in its cube.
      store.discard(flight.id);
      if (progress.lines_deferred == 0) continue;
      progress.count_lost_in_storage(progress.lines_deferred);
      found.entries.push_back({.progress = progress, .flight = flight.id});
      continue;
    }
    if (!can_map(flight, identity, manifest) && store.spare(flight.id)) {
      found.events.push_back(
          {"earlier_flight", "other_mission", 0,
           kernels::join_text(progress.lines_deferred, " lines of flight ", flight_name(flight.id),
                              " wait in storage for the model, the camera and the tile.lines that "
                              "they were captured with")});
      continue;
    }

    const std::vector<DeferredTile> tiles = store.take_over(flight.id, progress);
    // Both flights say so, or the earlier one would look whole.
    found.events.push_back(cut_short(flight));
    found.entries.push_back(event_entry(found.events.back(), manifest.start, progress.lines));
    found.entries.back().flight = flight.id;
    if (tiles.empty()) {
      found.entries.push_back(end_of(flight.id, progress));
      continue;
    }
    found.tiles.insert(found.tiles.end(), tiles.begin(), tiles.end());
    found.entries.push_back({.progress = progress, .flight = flight.id});
    found.events.push_back(
        {"earlier_flight", "catching_up", 0,
         kernels::join_text("mapping ", progress.lines_deferred, " lines that flight ",
                            flight_name(flight.id), " left waiting")});
    flights_[flight.id] = {progress, std::move(flight.manifest).value(), tiles.size()};
  }
  return found;
}

std::vector<OutboxEntry> EarlierFlights::announce(const Manifest& manifest,
                                                  std::uint32_t model_id) {
  std::vector<OutboxEntry> entries;
  for (auto& [id, flight] : flights_) {
    Manifest& known = flight.manifest;
    OutboxEntry& entry = entries.emplace_back(OutboxEntry{.model_id = model_id, .flight = id});
    if (known.legend.size() == manifest.legend.size() && known.tiers == manifest.tiers) continue;
    known.legend = manifest.legend;
    known.tiers = manifest.tiers;
    entry.payload = encode_message(known);
    entry.role = OutboxEntry::Role::manifest;
  }
  return entries;
}

void EarlierFlights::count(const DeferredTile& tile, bool is_mapped,
                           std::vector<OutboxEntry>& entries) {
  Unfinished& flight = flights_.at(tile.flight);
  if (!is_mapped) flight.progress.count_lost_in_storage(tile.valid_lines);
  flight.progress.count_caught_up(tile.first_line, is_mapped ? tile.valid_lines : 0);
  entries.back().progress = flight.progress;
  for (OutboxEntry& entry : entries) entry.flight = tile.flight;
  if (--flight.tiles > 0) return;
  entries.push_back(end_of(tile.flight, flight.progress));
  flights_.erase(tile.flight);
}

Progress carried_budget(const std::vector<EarlierFlight>& flights, const FlightIdentity& identity,
                        UnixTime now) {
  if (flights.empty() || !identity.source.empty()) return {};
  const EarlierFlight& last = flights.back();
  const UnixTime::duration pause = now - last.last_stored;
  if (!last.identity.source.empty() || pause.count() < 0 || pause > kLongestRestart) return {};
  const auto pause_ms = std::chrono::floor<std::chrono::milliseconds>(pause).count();
  return {.spent_mj = last.progress.spent_mj, .spent_ms = last.progress.spent_ms + pause_ms};
}

}  // namespace swathe::firmware
