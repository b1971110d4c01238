#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "firmware/health/exposure.hpp"
#include "hal/clock/clock.hpp"
#include "hal/condition/recent_fault.hpp"
#include "hal/sensor/line_sensor.hpp"

namespace swathe::firmware {

/// Any sensor, with the conditions that its lines show: silence, losses and the exposure.
class MonitoredSensor final : public hal::LineSensor {
 public:
  struct ExposureChange {
    std::uint64_t first_line = 0;
    float relative_exposure = 1;
  };

  MonitoredSensor(hal::LineSensor& sensor, const hal::Clock& clock, const pipeline::Model& model);

  const hal::SensorInfo& info() const override { return sensor_.info(); }
  void seek(std::uint64_t line) override { sensor_.seek(line); }
  void read_ahead(std::span<std::byte> room) override { sensor_.read_ahead(room); }
  std::optional<std::uint64_t> lines_at_end() const override { return sensor_.lines_at_end(); }
  std::optional<double> usual_exposure_us() const override { return sensor_.usual_exposure_us(); }

  hal::ReadStatus read(std::span<std::byte> bytes, hal::LineInfo& line,
                       std::chrono::nanoseconds timeout) override;
  std::vector<hal::Condition> conditions() const override;

  /// Any thread may call these two.
  std::optional<Exposure> exposure() const;
  /// The latest change since the last call.
  std::optional<ExposureChange> take_exposure_change();

 private:
  void note_silence(std::chrono::nanoseconds time);
  void note_line(const hal::LineInfo& line);
  void note_exposure(const hal::LineInfo& line);

  hal::LineSensor& sensor_;
  const hal::Clock& clock_;
  ExposureMonitor exposure_;
  std::atomic<float> relative_exposure_ = 1;
  std::mutex change_mutex_;
  std::optional<ExposureChange> change_;

  std::chrono::nanoseconds silence_{};  ///< Spent in reads since the last line.
  std::chrono::nanoseconds usual_silence_{};
  hal::SharedCondition silent_{"camera"};

  std::optional<std::uint64_t> next_line_;
  std::uint64_t recent_lines_ = 0;
  std::uint64_t recent_lost_ = 0;
  hal::RecentFault losing_{"camera"};
};

}  // namespace swathe::firmware
