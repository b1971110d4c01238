#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "firmware/downlink/downlink.hpp"
#include "hal/recording/recording.hpp"
#include "pipeline/governor/controls.hpp"
#include "pipeline/runtime/flight_event.hpp"
#include "pipeline/runtime/product_options.hpp"
#include "pipeline/runtime/tile.hpp"

namespace swathe::firmware {

struct FlightOptions {
  std::string vehicle = "vehicle";
  std::filesystem::path storage_dir;
  std::size_t tile_lines = pipeline::kDefaultTileLines;
  std::size_t ring_tiles = 0;  ///< 0 suits the ring to the back end and the sensor.
  hal::RecordingOptions recording = {};
  pipeline::ProductOptions products = {};
  DownlinkOptions downlink = {};
  pipeline::GovernorSettings governor = {};
  std::size_t deferred_bytes = 0;  ///< The quota for raw tiles that must wait.
  /// What went wrong before this start, for the ground to hear.
  std::vector<pipeline::FlightEvent> notices = {};
  /// Readies an uploaded model for this vehicle, or throws if it does not fit with `extra_bytes`.
  std::function<pipeline::Model(pipeline::Model model, std::size_t extra_bytes)> admit_model = {};
  /// What was found at start-up and holds for the whole run, such as a GPU that failed.
  std::vector<hal::Condition> conditions = {};
  std::size_t least_halo_lines = 0;
  /// What the budget leaves for the flight's plan, and for teaching.
  std::size_t memory_bytes = SIZE_MAX;
  bool camera_is_simulated = false;
};

}  // namespace swathe::firmware
