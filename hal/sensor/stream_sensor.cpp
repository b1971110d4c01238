#include "hal/sensor/stream_sensor.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "hal/formats/samples.hpp"

namespace swathe::hal {
namespace {

/// A longer jump in a sender's numbers is a new count, not a loss.
constexpr std::uint64_t kMostGapLines = std::uint64_t{1} << 20U;
constexpr std::chrono::nanoseconds kMostAge = std::chrono::minutes(1);

std::string describe(const LineFormat& format) {
  return std::to_string(format.samples) + " samples by " + std::to_string(format.bands) +
         " bands of " + std::string(to_string(format.type)) +
         (format.orientation == Orientation::band_rows ? " in band rows" : " in pixel rows");
}

}  // namespace

StreamSensor::StreamSensor(const std::string& place, const CameraOptions& options, Warn warn,
                           const Clock& clock)
    : info_(describe_camera(options)),
      warn_(std::move(warn)),
      clock_(clock),
      inlet_(open_stream_inlet(place, info_.format.line_bytes())) {
  info_.paced = options.line_rate_hz > 0;
}

ReadStatus StreamSensor::read(std::span<std::byte> bytes, LineInfo& line,
                              std::chrono::nanoseconds timeout) {
  if (!inlet_) return ReadStatus::end;
  const auto message = inlet_->receive(timeout);
  if (!message) return ReadStatus::timeout;
  if (message->empty()) return end();
  if (message->size() == bytes.size()) {
    std::ranges::copy(*message, bytes.begin());
    line = {.sequence = next_line_++, .time = clock_.now(), .valid = true};
    return ReadStatus::line;
  }

  const std::optional<StreamFrame> frame = open_stream_frame(*message);
  if (frame && frame->format != info_.format) {
    return reject("it has " + describe(frame->format) + ", not " + describe(info_.format));
  }
  if (message->size() != bytes.size() + kStreamFrameExtraBytes) {
    // A bare line has no number by which the next could show the gap.
    if (!frame && !last_number_) ++next_line_;
    return reject("it has " + std::to_string(message->size()) + " bytes, but " +
                  describe(info_.format) + " take " + std::to_string(bytes.size()));
  }
  if (!frame) return reject("its checksum is wrong");
  std::ranges::copy(message->subspan(kStreamHeaderBytes, bytes.size()), bytes.begin());
  return take_frame(*frame, line);
}

ReadStatus StreamSensor::take_frame(const StreamFrame& frame, LineInfo& line) {
  if (frame.sequence == last_number_ && !frame.is_end) return ReadStatus::timeout;
  const std::uint64_t gap = frame.sequence - (last_number_ ? *last_number_ + 1 : 0);
  if (gap <= kMostGapLines) {
    next_line_ += gap;
  } else if (last_number_ && !frame.is_end) {
    warn_("the stream's numbers begin again at " + std::to_string(frame.sequence));
  }
  last_number_ = frame.sequence;
  if (frame.is_end) return end();
  line = {.sequence = next_line_++,
          .time = clock_.now() - std::clamp(frame.age, {}, kMostAge),
          .pose = frame.pose,
          .valid = true};
  return ReadStatus::line;
}

ReadStatus StreamSensor::reject(const std::string& cause) {
  // Ever more rarely, so that a stream of rubbish cannot fill the log.
  if (std::has_single_bit(++rejected_)) {
    warn_("dropped a line of the stream (" + std::to_string(rejected_) + " so far): " + cause);
  }
  return ReadStatus::timeout;
}

ReadStatus StreamSensor::end() {
  inlet_.reset();
  return ReadStatus::end;
}

}  // namespace swathe::hal
