#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

#include "config/settings.hpp"
#include "kernels/core/random.hpp"
#include "sim/timing.hpp"

namespace swathe::sim {

/// What goes wrong with a camera's lines. A share is each line's chance, from 0 to 1.
struct CameraFaults {
  std::size_t seed = 1;
  double jitter_ms = 0;    ///< Each line is late by up to this.
  double burst_share = 0;  ///< That a line is held back, and comes at once with those after it.
  std::size_t burst_lines = 32;
  double drop_share = 0;
  double repeat_share = 0;
  double damage_share = 0;
  std::size_t stall_at_line = 0;
  double stall_s = 0;  ///< The camera stops for this long, and then carries on with that line.
  // These count from the first line, and so need a line rate.
  Spans silent = {};
  Spans resized = {};  ///< Its frames have another size.
  Spans overexposed = {};
  Moments old_frames = {};  ///< It sends its first frame again.
  Moments restarts = {};    ///< Its numbers begin again at 0.

  bool needs_line_rate() const {
    return !(silent.empty() && resized.empty() && overexposed.empty() && old_frames.empty() &&
             restarts.empty());
  }
  bool operator==(const CameraFaults&) const = default;
};

/// Declares a key for each field, with `prefix` before its name.
void read_camera_faults(config::Settings& settings, const std::string& prefix,
                        CameraFaults& faults);

struct LineFate {
  std::chrono::nanoseconds captured{};  ///< Since line 0 was.
  std::chrono::nanoseconds sent{};      ///< Likewise. It never goes back.
  std::size_t copies = 1;               ///< 0 for a dropped line, 2 for a repeated one.
  bool damaged = false;
  bool resized = false;
  bool overexposed = false;
  bool follows_old_frame = false;
  std::uint64_t number = 0;  ///< That its frame bears.

  bool arrives() const { return copies > 0 && !damaged && !resized; }
};

/// Draws each line's fate in turn. Changing one share leaves the other faults where they were.
class FaultyCamera {
 public:
  /// At a rate of 0, all lines are due at once.
  FaultyCamera(const CameraFaults& faults, double line_rate_hz)
      : faults_(faults), line_rate_hz_(line_rate_hz), random_(faults.seed) {}

  LineFate next();

 private:
  double captured_s(std::uint64_t line) const;

  CameraFaults faults_;
  double line_rate_hz_;
  kernels::Random random_;
  std::uint64_t line_ = 0;
  std::uint64_t number_ = 0;
  double sent_s_ = 0;
};

}  // namespace swathe::sim
