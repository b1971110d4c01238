#pragma once

#include <cstring>
#include <random>

#include "hal/clock/clock.hpp"
#include "hal/sensor/line_sensor.hpp"
#include "kernels/core/views.hpp"

namespace survey {

using namespace swathe;
using kernels::Label;

inline constexpr std::size_t kLines = 192;
inline constexpr std::size_t kSamples = 96;
inline constexpr std::size_t kBands = 24;

/// Three crops, in diagonal strips 32 pixels wide.
inline Label crop_at(std::size_t line, std::size_t sample) {
  return static_cast<Label>(1 + (line + sample) / 32 % 3);
}

/// A sensor driver. A real one would wait on its vendor's library where this one draws a line.
class PatternCamera final : public hal::LineSensor {
 public:
  explicit PatternCamera(unsigned seed) : noise_(seed) {}

  const hal::SensorInfo& info() const override { return info_; }

  hal::ReadStatus read(std::span<std::byte> bytes, hal::LineInfo& line,
                       std::chrono::nanoseconds /*timeout*/) override {
    if (next_ == kLines) return hal::ReadStatus::end;
    for (std::size_t band = 0; band < kBands; ++band) {
      for (std::size_t sample = 0; sample < kSamples; ++sample) {
        const bool is_bright = 1 + band / 8 == crop_at(next_, sample);
        const auto counts = static_cast<std::uint16_t>((is_bright ? 900 : 500) + noise_() % 200);
        std::memcpy(&bytes[(band * kSamples + sample) * sizeof counts], &counts, sizeof counts);
      }
    }
    // Northwards at 100 m, in steps of about 0.4 m.
    const hal::Pose pose{48 + 3.6e-6 * static_cast<double>(next_), 11, 100};
    line = {.sequence = next_++, .time = hal::monotonic_clock().now(), .pose = pose, .valid = true};
    return hal::ReadStatus::line;
  }

 private:
  hal::SensorInfo info_{.format = {kSamples, kBands, hal::SampleType::uint16},
                        .lines = kLines,
                        .geometry = {.field_of_view_deg = 22}};
  std::minstd_rand noise_;
  std::size_t next_ = 0;
};

}  // namespace survey
