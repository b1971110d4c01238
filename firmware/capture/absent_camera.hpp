#pragma once

#include <utility>

#include "hal/sensor/line_sensor.hpp"

namespace swathe::firmware {

/// Describes a camera that is not open, and gives no line.
class AbsentCamera final : public hal::LineSensor {
 public:
  explicit AbsentCamera(hal::SensorInfo info) : info_(std::move(info)) {}

  const hal::SensorInfo& info() const override { return info_; }
  hal::ReadStatus read(std::span<std::byte> /*bytes*/, hal::LineInfo& /*line*/,
                       std::chrono::nanoseconds /*timeout*/) override {
    return hal::ReadStatus::end;
  }

 private:
  hal::SensorInfo info_;
};

}  // namespace swathe::firmware
