#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "hal/sensor/line_sensor.hpp"
#include "kernels/core/matrix.hpp"
#include "pipeline/model/model.hpp"

namespace swathe::firmware {

/// Gives recorded or simulated lines an exposure that can be set. Their values above the model's
/// dark level scale with it, and clip at full scale. Until then they pass untouched.
class SimulatedExposure final : public hal::LineSensor {
 public:
  /// `mission_ms` counts for lines that state no exposure, unless it is 0.
  SimulatedExposure(std::unique_ptr<hal::LineSensor> sensor, const pipeline::Model& model,
                    double mission_ms);

  const hal::SensorInfo& info() const override { return sensor_->info(); }
  void seek(std::uint64_t line) override { sensor_->seek(line); }
  void read_ahead(std::span<std::byte> room) override { sensor_->read_ahead(room); }
  std::optional<std::uint64_t> lines_at_end() const override { return sensor_->lines_at_end(); }
  std::vector<hal::Condition> conditions() const override { return sensor_->conditions(); }
  std::optional<double> usual_exposure_us() const override { return usual_us_; }

  double set_exposure_us(double exposure_us) override;
  hal::ReadStatus read(std::span<std::byte> bytes, hal::LineInfo& line,
                       std::chrono::nanoseconds timeout) override;

 private:
  void scale(std::span<std::byte> bytes, float factor);
  template <class Stored>
  void scale_as(std::span<std::byte> bytes, float factor);

  std::unique_ptr<hal::LineSensor> sensor_;
  double usual_us_;
  kernels::Matrix<float> dark_;
  std::optional<float> saturation_;
  float highest_ = 0;
  std::vector<std::uint16_t> unpacked_;
  std::atomic<float> relative_exposure_ = 0;  ///< 0 until it is set.
};

}  // namespace swathe::firmware
