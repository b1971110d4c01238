#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "hal/sensor/line_sensor.hpp"
#include "sim/scene.hpp"

namespace swathe::ground {

/// A generated scene, in the bytes that a camera would give.
class SceneSensor final : public hal::LineSensor {
 public:
  /// `camera` says how many lines there are. No value reaches `saturation`.
  SceneSensor(hal::SensorInfo camera, std::optional<double> saturation);

  const hal::SensorInfo& info() const override { return info_; }
  /// Of the last line read.
  const std::vector<kernels::Label>& truth() const { return truth_; }

  hal::ReadStatus read(std::span<std::byte> bytes, hal::LineInfo& line,
                       std::chrono::nanoseconds timeout) override;

 private:
  hal::SensorInfo info_;
  sim::Scene scene_;
  double full_scale_;
  std::vector<std::uint16_t> counts_;
  std::vector<kernels::Label> truth_;
  std::size_t next_ = 0;
};

}  // namespace swathe::ground
