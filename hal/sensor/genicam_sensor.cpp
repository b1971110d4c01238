#include "hal/sensor/genicam_sensor.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include <dlfcn.h>

#include "hal/process/child_process.hpp"

namespace swathe::hal {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::chrono::milliseconds kRetryInterval{500};
constexpr Seconds kLeastSilence{2};
constexpr double kSilentLines = 10;
/// GigE Vision's plain ids run from 1 to this, and then from 1 again.
constexpr std::uint64_t kLastShortId = 65535;
/// An id may run ahead of the clock by this many frames before it is disbelieved.
constexpr double kIdSlack = 4096;

/// Nothing if the id went back other than by wrapping.
std::optional<std::uint64_t> id_step(std::uint64_t from, std::uint64_t to) {
  if (to >= from) return to - from;
  if (from > kLastShortId) return std::nullopt;
  return to + kLastShortId - from + (to == 0 ? 1 : 0);
}

}  // namespace

GenicamSensor::Connect GenicamSensor::through_aravis(const std::string& address,
                                                     const CameraOptions& options) {
  const std::filesystem::path path = sibling_program("../lib/swathe/swathe-aravis.so");
  // It stays loaded: GLib's types cannot be unregistered.
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* symbol = module != nullptr ? dlsym(module, kOpenFrameCamera) : nullptr;
  if (symbol == nullptr) {
    throw std::invalid_argument(
        std::string("a GenICam camera needs Aravis 0.8, and Swathe built with it: ") + dlerror());
  }
  return [=](const LineFormat& format) {
    return std::unique_ptr<FrameCamera>(
        reinterpret_cast<OpenFrameCamera*>(symbol)(address, options, format));
  };
}

GenicamSensor::GenicamSensor(const CameraOptions& options, Connect connect, Warn warn, Clock& clock)
    : info_(describe_camera(options)),
      line_rate_hz_(options.line_rate_hz),
      connect_(std::move(connect)),
      warn_(std::move(warn)),
      clock_(clock),
      camera_(connect_(info_.format)) {
  info_.paced = true;
  // The camera is no longer where it made the recording whose header describes it.
  info_.map_info.clear();
  info_.coordinate_system.clear();
  info_.projection_info.clear();
}

ReadStatus GenicamSensor::read(std::span<std::byte> bytes, LineInfo& line,
                               std::chrono::nanoseconds timeout) {
  if (!camera_ && !reconnected(timeout)) return ReadStatus::timeout;
  const std::optional<Frame> frame = camera_->next(bytes, timeout);
  if (!frame) {
    drop_if_gone();
    return ReadStatus::timeout;
  }
  quiet_since_.reset();
  const std::chrono::nanoseconds time = clock_.now() - frame->age;
  const std::uint64_t step = last_line_ ? lines_since_last(*frame, time) : 0;
  if (last_line_ && step == 0) return ReadStatus::timeout;
  line = {.sequence = last_line_ ? last_line_->sequence + step : 0, .time = time, .valid = true};
  last_id_ = frame->id;
  last_line_ = line;
  return ReadStatus::line;
}

std::uint64_t GenicamSensor::lines_since_last(const Frame& frame,
                                              std::chrono::nanoseconds time) const {
  const double by_clock = Seconds(time - last_line_->time).count() * line_rate_hz_;
  const auto by_id = last_id_ ? id_step(*last_id_, frame.id) : std::nullopt;
  if (by_id && static_cast<double>(*by_id) <= 2 * by_clock + kIdSlack) return *by_id;
  return static_cast<std::uint64_t>(std::max(std::round(by_clock), 1.0));
}

void GenicamSensor::drop_if_gone() {
  const std::chrono::nanoseconds now = clock_.now();
  if (!quiet_since_) quiet_since_ = now;
  // A camera with no set rate may be waiting for a trigger.
  const bool too_quiet =
      line_rate_hz_ > 0 &&
      now - *quiet_since_ > std::max(kLeastSilence, Seconds(kSilentLines / line_rate_hz_));
  if (camera_->connected() && !too_quiet) return;
  warn_("the camera has stopped sending; opening it again");
  quiet_since_.reset();
  last_id_.reset();
  // Closing and opening both wait for a camera that is not there, so neither is done here.
  attempt_ = std::async(std::launch::async, [this, old = std::move(camera_)]() mutable {
    old.reset();
    return connect_(info_.format);
  });
}

bool GenicamSensor::reconnected(std::chrono::nanoseconds timeout) {
  if (!attempt_.valid()) {
    clock_.sleep_until(std::min(next_attempt_, clock_.now() + timeout));
    if (clock_.now() < next_attempt_) return false;
    attempt_ = std::async(std::launch::async, connect_, info_.format);
  }
  if (attempt_.wait_for(timeout) != std::future_status::ready) return false;
  try {
    camera_ = attempt_.get();
  } catch (const std::exception& failure) {
    next_attempt_ = clock_.now() + kRetryInterval;
    if (std::exchange(last_failure_, failure.what()) != failure.what()) warn_(last_failure_);
    return false;
  }
  last_failure_.clear();
  warn_("the camera is back");
  return true;
}

}  // namespace swathe::hal
