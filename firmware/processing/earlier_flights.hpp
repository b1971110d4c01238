#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "firmware/outbox/outbox.hpp"
#include "firmware/processing/deferred_store.hpp"

namespace swathe::firmware {

/// Finishes the flights that a restart cut short. A live camera's lines cannot come again, so their
/// deferred tiles are mapped now, as part of their own flight, which then ends.
class EarlierFlights {
 public:
  /// What a take-off finds.
  struct Found {
    std::vector<DeferredTile> tiles = {};  ///< To be mapped, oldest first.
    std::vector<OutboxEntry> entries = {};
    std::vector<pipeline::FlightEvent> events = {};
  };

  /// Call it before the store is opened. `identity` and `manifest` are this flight's.
  Found take_over(std::vector<EarlierFlight> flights, const FlightIdentity& identity,
                  const Manifest& manifest, DeferredStore& store);

  /// New manifests for the flights that `manifest`'s legend or tiers are news to.
  std::vector<OutboxEntry> announce(const Manifest& manifest, std::uint32_t model_id);

  /// Counts a tile, and makes `entries` its flight's. After the last tile it adds the end.
  void count(const DeferredTile& tile, bool is_mapped, std::vector<OutboxEntry>& entries);

 private:
  struct Unfinished {
    Progress progress;
    Manifest manifest;
    std::size_t tiles = 0;
  };

  std::map<std::uint64_t, Unfinished> flights_;
};

/// The energy and the time that count towards a new flight's budget: the last flight's, if that was
/// cut short only moments before `now`, and so drew on the same battery.
Progress carried_budget(const std::vector<EarlierFlight>& flights, const FlightIdentity& identity,
                        UnixTime now);

}  // namespace swathe::firmware
