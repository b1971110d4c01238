#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "firmware/wire/message.hpp"
#include "firmware/wire/packet.hpp"
#include "sim/expectations.hpp"

namespace swathe::ground {

/// What a simulation's stations have heard between them, whatever became of their folders.
class HeardMessages {
 public:
  /// `seconds` is the scenario's time.
  void add(const firmware::Packet& packet, double seconds);
  void add(const hal::Condition& trouble_of_station, double seconds);

  /// Puts in the events, and the measures of them and of the vehicle's account of lines.
  void report(sim::Findings& findings) const;

 private:
  std::vector<sim::HeardEvent> events_;
  /// The events' flights and sequences, since a second station may get them again.
  std::set<std::pair<std::uint64_t, std::uint64_t>> event_ids_;
  /// Each flight's account of its lines: from its end, and until then from its latest health.
  std::map<std::uint64_t, firmware::FlightEnd> accounts_;
  std::set<std::uint64_t> ended_;
  std::set<std::tuple<std::uint64_t, std::uint64_t, std::size_t>>
      blocks_;  ///< Flight, line and sample.
};

}  // namespace swathe::ground
