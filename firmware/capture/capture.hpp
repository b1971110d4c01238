#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <stop_token>

#include "firmware/capture/recorder.hpp"
#include "firmware/supervision/pulse.hpp"
#include "hal/sensor/line_sensor.hpp"
#include "pipeline/runtime/tile_ring.hpp"

namespace swathe::firmware {

class LineAccount;

struct CaptureReport {
  std::optional<std::chrono::nanoseconds> first_line_time;
  /// How many lines the sensor had, lost ones included; nothing if it was stopped before its end.
  std::optional<std::uint64_t> lines;
};

/// Any may be null.
struct CaptureTaps {
  const hal::PoseSource* pose = nullptr;
  Recorder* recorder = nullptr;
  Pulse* pulse = nullptr;
  LineAccount* account = nullptr;
  /// Where the recording goes on, if it lacks lines from before the first.
  std::optional<std::uint64_t> record_from = {};
};

/// The capture thread: reads lines straight into the ring, from `first_line` until the sensor ends
/// or a stop is requested. Line n goes to tile n / (lines of a tile), whatever was lost before it.
/// A tile is published once its halo has come too.
///
/// A paced sensor is never kept waiting. Lines that find the ring full are marked as not valid in
/// their tile, and a tile with none left is not published. A live sensor's lines cannot come again,
/// so its last tile is published at a stop too.
CaptureReport run_capture(hal::LineSensor& sensor, pipeline::TileRing& ring,
                          std::uint64_t first_line, const std::stop_token& stop,
                          const CaptureTaps& taps = {});

}  // namespace swathe::firmware
