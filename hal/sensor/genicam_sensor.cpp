#include "hal/sensor/genicam_sensor.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include <dlfcn.h>

#include "hal/formats/capture_fields.hpp"
#include "hal/process/child_process.hpp"
#include "hal/sensor/byte_order.hpp"
#include "hal/sensor/camera_status.hpp"
#include "hal/sensor/capture_time.hpp"
#include "hal/text/text.hpp"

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
/// Shorter than a fault is held, so that a wrong rate shows without a break.
constexpr Seconds kRateWindow{5};
constexpr double kWrongRateShare = 0.1;
constexpr std::uint64_t kFramesPerByteOrderCheck = 64;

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
      set_rate_hz_(options.line_rate_hz),
      connect_(std::move(connect)),
      warn_(std::move(warn)),
      clock_(clock),
      status_(std::make_unique<CameraStatus>(warn_, clock)) {
  adopt(connect_(info_.format));
  info_.paced = true;
  // The camera is no longer where it made the recording whose header describes it.
  info_.map_info.clear();
  info_.coordinate_system.clear();
  info_.projection_info.clear();
  info_.place.reset();
  info_.geometry.part = {};
  // Nor need it have that recording's exposure and gain.
  info_.camera_settings.clear();
  if (options.exposure_ms > 0) info_.camera_settings[kExposureSetting] = options.exposure_ms;
}

GenicamSensor::GenicamSensor(GenicamSensor&& other) noexcept = default;
GenicamSensor::~GenicamSensor() = default;

ReadStatus GenicamSensor::read(std::span<std::byte> bytes, LineInfo& line,
                               std::chrono::nanoseconds timeout) {
  if (!camera_ && !reconnected(timeout)) return ReadStatus::timeout;
  if (const std::optional<Frame> frame = camera_->next(bytes, timeout)) {
    quiet_since_.reset();
    if (!place(*frame, line)) return ReadStatus::timeout;
    line.valid = true;
    status_->count_good_frame();
    if (setup_.is_big_endian) swap_byte_pairs(bytes);
    check_byte_order(bytes);
    return ReadStatus::line;
  }
  if (const std::optional<RefusedFrame> refused = camera_->refused()) {
    quiet_since_.reset();
    status_->count_refused_frame(refused->cause);
    if (refused->frame && place(*refused->frame, line)) return ReadStatus::line;
  }
  drop_if_gone();
  return ReadStatus::timeout;
}

std::vector<Condition> GenicamSensor::conditions() const {
  return status_->conditions();
}

void GenicamSensor::adopt(std::unique_ptr<FrameCamera> camera) {
  camera_ = std::move(camera);
  setup_ = camera_->setup();
  if (setup_.line_rate_hz == 0) setup_.line_rate_hz = set_rate_hz_;
  status_->set_settings(setup_.findings);
  camera_clock_ = std::make_unique<CameraClock>();
  quiet_since_.reset();
  last_frame_.reset();
  rate_window_.reset();
  is_byte_order_known_ = info_.format.type != SampleType::uint16;
}

/// Whether both its id and its stamp go back. If the next frame's do too, the camera has restarted.
bool GenicamSensor::is_old(const Frame& frame) {
  const bool goes_back = last_frame_ && frame.id < last_frame_->id &&
                         frame.stamp<last_frame_->stamp&& double(
                             id_step(last_frame_->id, frame.id).value_or(kLastShortId))>
                             kIdSlack;
  last_was_old_ = goes_back && !last_was_old_;
  return last_was_old_;
}

/// Gives the frame its line and time, unless it has come before.
bool GenicamSensor::place(const Frame& frame, LineInfo& line) {
  if (is_old(frame) || (last_frame_ && frame.id == last_frame_->id)) {
    status_->degrade("old_frames", "the camera sent frame " + std::to_string(frame.id) + " again");
    return false;
  }
  const std::chrono::nanoseconds arrival = clock_.now() - frame.age;
  const auto time = frame.stamp ? camera_clock_->time_of(*frame.stamp, arrival) : arrival;
  line = {.sequence = last_line_ ? last_line_->sequence + lines_since_last(frame, time) : 0,
          .time = time};
  last_frame_ = frame;
  last_line_ = line;
  check_rate(line);
  return true;
}

std::uint64_t GenicamSensor::lines_since_last(const Frame& frame,
                                              std::chrono::nanoseconds time) const {
  const double by_clock = Seconds(time - last_line_->time).count() * setup_.line_rate_hz;
  const auto by_id = last_frame_ ? id_step(last_frame_->id, frame.id) : std::nullopt;
  if (by_id && static_cast<double>(*by_id) <= 2 * by_clock + kIdSlack) return *by_id;
  return static_cast<std::uint64_t>(std::max(std::round(by_clock), 1.0));
}

/// Many cameras accept a rate that their exposure or their cable does not allow.
void GenicamSensor::check_rate(const LineInfo& line) {
  if (set_rate_hz_ == 0 || setup_.is_triggered) return;
  if (!rate_window_) rate_window_ = RateWindow{line.sequence, line.time};
  const Seconds elapsed = line.time - rate_window_->start;
  if (elapsed < kRateWindow) return;
  const double rate_hz = double(line.sequence - rate_window_->first_line) / elapsed.count();
  rate_window_.reset();
  if (std::abs(rate_hz - set_rate_hz_) <= kWrongRateShare * set_rate_hz_) return;
  status_->degrade("settings", "the camera makes " + format_number(std::round(10 * rate_hz) / 10) +
                                   " lines a second, but camera.line_rate_hz is " +
                                   format_number(set_rate_hz_) +
                                   "; check the exposure and the cable's speed");
}

void GenicamSensor::check_byte_order(std::span<const std::byte> bytes) {
  if (is_byte_order_known_ || good_frames_++ % kFramesPerByteOrderCheck != 0) return;
  const std::optional<bool> is_swapped = looks_byte_swapped(bytes);
  is_byte_order_known_ = is_swapped.has_value();
  if (!is_swapped.value_or(false)) return;
  setup_.findings.push_back(
      {"camera", PartState::failed, "settings",
       std::string("the camera's values have their bytes swapped; set camera.byte_order to ") +
           (setup_.is_big_endian ? "little" : "big")});
  status_->set_settings(setup_.findings);
}

void GenicamSensor::drop_if_gone() {
  const std::chrono::nanoseconds now = clock_.now();
  if (!quiet_since_) quiet_since_ = now;
  // A camera with no set rate may be waiting for a trigger too.
  const bool too_quiet =
      set_rate_hz_ > 0 && !setup_.is_triggered &&
      now - *quiet_since_ > std::max(kLeastSilence, Seconds(kSilentLines / setup_.line_rate_hz));
  if (camera_->connected() && !too_quiet) return;
  status_->fail("disconnected",
                "the camera stopped sending and had to be opened again; check its cable and power");
  // Closing and opening both wait for a camera that is not there, so neither is done here.
  attempt_ = std::async(std::launch::async, [connect = connect_, format = info_.format,
                                             old = std::move(camera_)]() mutable {
    old.reset();
    return connect(format);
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
    adopt(attempt_.get());
  } catch (const std::exception& failure) {
    next_attempt_ = clock_.now() + kRetryInterval;
    status_->fail("disconnected", std::string("the camera dropped out: ") + failure.what());
    return false;
  }
  warn_("the camera is back");
  return true;
}

}  // namespace swathe::hal
