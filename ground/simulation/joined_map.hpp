#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "firmware/wire/message.hpp"
#include "ground/station/archive.hpp"
#include "ground/station/map_folder.hpp"

namespace swathe::ground {

/// What one station has of one flight.
struct ReceivedFlight {
  FlightRecord record;
  firmware::Manifest manifest;  ///< Empty if it never came.
  std::filesystem::path folder;
};

/// Lays the published maps of one cube's flights over each other, and shows the result in `folder`.
/// Gives how many lines any of them has.
std::uint64_t join_maps(const std::vector<ReceivedFlight>& flights,
                        const std::filesystem::path& folder, const hal::Warn& warn);

/// Of the pixels that one file of labels has data for, the share that the other labels alike.
double agreement(const std::filesystem::path& map, const std::filesystem::path& other);

/// So that a mosaic of `folder` has no flights of an earlier run. A real station's stay.
void set_aside_earlier_flights(const std::filesystem::path& folder);

/// Gives `folder` the flights as a station has them.
void keep_flights(const std::vector<ReceivedFlight>& flights, const std::filesystem::path& folder);

}  // namespace swathe::ground
