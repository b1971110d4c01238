#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "hal/clock/clock.hpp"
#include "hal/pose/pose_source.hpp"
#include "hal/sensor/stream_port.hpp"
#include "sim/camera_faults.hpp"

namespace swathe::sim {

struct FeedOptions {
  double line_rate_hz = 0;  ///< 0: as fast as the reader takes lines.
  CameraFaults faults = {};
  const hal::PoseSource* pose = nullptr;  ///< Without one, lines keep any pose that they have.
  std::function<void(std::uint64_t line)> on_line = {};
};

struct FeedReport {
  std::uint64_t lines = 0;
  std::uint64_t dropped = 0;
  std::uint64_t repeated = 0;
  std::uint64_t damaged = 0;
  std::vector<std::uint64_t> lost_lines;  ///< Dropped, damaged or resized.
  double seconds = 0;
};

/// Sends all of a sensor's lines as a stream's frames, and then its end. Time starts when the
/// reader has taken the first. The frames of a paced sensor state their true age, however late they
/// are.
FeedReport feed(hal::LineSensor& source, hal::StreamOutlet& outlet, const FeedOptions& options,
                hal::Clock& clock = hal::monotonic_clock());

}  // namespace swathe::sim
