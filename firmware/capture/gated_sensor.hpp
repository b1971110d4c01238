#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "hal/clock/clock.hpp"
#include "hal/sensor/line_sensor.hpp"

namespace swathe::firmware {

/// A sensor that any thread can stop, start and watch. While it is stopped, an unpaced sensor
/// waits, and a paced one's lines go by as paused.
class GatedSensor final : public hal::LineSensor {
 public:
  /// A stop or a start, and the first line after it.
  struct Switch {
    bool open = false;
    std::uint64_t line = 0;
  };

  GatedSensor(hal::LineSensor& sensor, hal::Clock& clock) : sensor_(sensor), clock_(clock) {}

  const hal::SensorInfo& info() const override { return sensor_.info(); }
  void seek(std::uint64_t line) override { sensor_.seek(line); }
  void read_ahead(std::span<std::byte> room) override { sensor_.read_ahead(room); }
  std::optional<std::uint64_t> lines_at_end() const override { return sensor_.lines_at_end(); }
  std::vector<hal::Condition> conditions() const override { return sensor_.conditions(); }

  hal::ReadStatus read(std::span<std::byte> bytes, hal::LineInfo& line,
                       std::chrono::nanoseconds timeout) override {
    if (!open_ && !info().paced) {
      clock_.sleep_until(clock_.now() + timeout);
      return hal::ReadStatus::timeout;
    }
    const hal::ReadStatus status = sensor_.read(bytes, line, timeout);
    if (status == hal::ReadStatus::line) {
      const std::lock_guard lock(mutex_);
      line.paused = line.paused || (!open_ && info().paced);
      line.valid = line.valid && !line.paused;
      lines_seen_ = line.sequence + 1;
    }
    return status;
  }

  void set_open(bool open) {
    const std::lock_guard lock(mutex_);
    if (open_.exchange(open) != open) switches_.push_back({open, lines_seen_});
  }
  bool is_open() const { return open_; }
  std::uint64_t lines_seen() const { return lines_seen_; }

  /// Those since the last call.
  std::vector<Switch> take_switches() {
    const std::lock_guard lock(mutex_);
    return std::exchange(switches_, {});
  }

 private:
  hal::LineSensor& sensor_;
  hal::Clock& clock_;
  std::atomic<bool> open_ = true;
  std::atomic<std::uint64_t> lines_seen_ = 0;
  std::mutex mutex_;
  std::vector<Switch> switches_;
};

}  // namespace swathe::firmware
