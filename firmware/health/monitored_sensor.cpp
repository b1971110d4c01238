#include "firmware/health/monitored_sensor.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

constexpr std::chrono::nanoseconds kLongestSilence = std::chrono::seconds(3);
/// Losses are judged in runs of this many lines.
constexpr std::uint64_t kJudgedLines = 256;
constexpr std::uint64_t kMostLostLines = 2;

}  // namespace

MonitoredSensor::MonitoredSensor(hal::LineSensor& sensor, const hal::Clock& clock,
                                 const pipeline::Model& model)
    : sensor_(sensor), clock_(clock), exposure_(sensor.info(), model) {}

hal::ReadStatus MonitoredSensor::read(std::span<std::byte> bytes, hal::LineInfo& line,
                                      std::chrono::nanoseconds timeout) {
  const std::chrono::nanoseconds start = clock_.now();
  const hal::ReadStatus status = sensor_.read(bytes, line, timeout);
  if (status == hal::ReadStatus::timeout) {
    // A recording is never silent, however slowly it is played.
    if (info().source.empty()) note_silence(clock_.now() - start);
    return status;
  }
  if (silence_ > kLongestSilence) silent_.set(hal::PartState::good);
  // It follows a slow camera's pace, and hardly notices one outage.
  usual_silence_ = std::min(silence_, 2 * usual_silence_ + kLongestSilence / 3);
  silence_ = {};
  if (status == hal::ReadStatus::line) {
    note_line(line);
    if (line.valid) {
      if (line.relative_exposure != relative_exposure_) exposure_.start_anew();
      exposure_.see_line(bytes, line.time);
      note_exposure(line);
    }
  }
  return status;
}

void MonitoredSensor::note_silence(std::chrono::nanoseconds time) {
  silence_ += time;
  if (silence_ <= std::max(kLongestSilence, 3 * usual_silence_)) return;
  silent_.set(hal::PartState::failed, "silent",
              next_line_ ? "the camera has stopped giving lines; check its power, cable and trigger"
                         : "the camera has given no line yet; check its power, cable and trigger");
}

void MonitoredSensor::note_line(const hal::LineInfo& line) {
  if (line.sequence < next_line_) return;
  const std::uint64_t skipped = line.sequence - next_line_.value_or(line.sequence);
  next_line_ = line.sequence + 1;
  if (line.paused) return;
  const std::uint64_t lost = skipped + (line.valid ? 0 : 1);
  recent_lines_ += skipped + 1;
  recent_lost_ += lost;
  if (lost > 0 && recent_lost_ > kMostLostLines && info().source.empty()) {
    losing_.raise(hal::PartState::degraded, "losing_lines",
                  kernels::join_text(recent_lost_, " of the camera's last ", recent_lines_,
                                     " lines were missing or damaged"));
  }
  if (recent_lines_ >= kJudgedLines) recent_lines_ = recent_lost_ = 0;
}

void MonitoredSensor::note_exposure(const hal::LineInfo& line) {
  if (relative_exposure_.exchange(line.relative_exposure) == line.relative_exposure) return;
  const std::scoped_lock lock(change_mutex_);
  change_ = {line.sequence, line.relative_exposure};
}

std::optional<MonitoredSensor::ExposureChange> MonitoredSensor::take_exposure_change() {
  const std::scoped_lock lock(change_mutex_);
  return std::exchange(change_, {});
}

std::optional<Exposure> MonitoredSensor::exposure() const {
  std::optional<Exposure> exposure = exposure_.exposure();
  const std::optional<double> usual_us = usual_exposure_us();
  if (exposure && usual_us)
    exposure->exposure_us = static_cast<float>(std::round(*usual_us * relative_exposure_));
  return exposure;
}

std::vector<hal::Condition> MonitoredSensor::conditions() const {
  // The driver's come first, since they name the cause of what the others see.
  std::vector<hal::Condition> conditions = sensor_.conditions();
  conditions.insert(conditions.end(), {silent_.get(), losing_.get(), exposure_.condition()});
  return conditions;
}

}  // namespace swathe::firmware
