#include "hal/sensor/stream_sensor.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "hal/formats/samples.hpp"
#include "hal/sensor/camera_status.hpp"
#include "hal/sensor/capture_time.hpp"
#include "hal/sensor/frame_sequencer.hpp"

namespace swathe::hal {
namespace {

constexpr std::chrono::nanoseconds kMostAge = std::chrono::minutes(1);
/// After so long, frames that are held no longer wait for the next.
constexpr std::chrono::seconds kStreamSilence{1};

std::string describe(const LineFormat& format) {
  return std::to_string(format.samples) + " samples by " + std::to_string(format.bands) +
         " bands of " + std::string(to_string(format.type)) +
         (format.orientation == Orientation::band_rows ? " in band rows" : " in pixel rows");
}

bool begins_as_frame(std::span<const std::byte> message) {
  return message.size() >= kStreamMagic.size() &&
         std::memcmp(message.data(), kStreamMagic.data(), kStreamMagic.size()) == 0;
}

}  // namespace

/// Checks each message, and passes it to the sequencer as a good frame or a refused one.
class StreamSensor::Receiver {
 public:
  Receiver(const std::string& place, const CameraOptions& options, const LineFormat& format,
           Warn warn, const Clock& clock)
      : status(std::move(warn), clock),
        sequencer(options, format.line_bytes(), status),
        format_(format),
        clock_(clock),
        stream_clock_(options.line_rate_hz, clock.now()),
        inlet_(open_stream_inlet(place, format.line_bytes())) {}

  bool has_ended() const { return !inlet_; }

  void receive(std::chrono::nanoseconds timeout) {
    const auto message = inlet_->receive(timeout);
    const std::chrono::nanoseconds now = clock_.now();
    stream_clock_.note_look(now, message.has_value());
    if (inlet_->take_skipped_bytes() > 0) {
      status.degrade("refused_frames",
                     "the stream has bytes that belong to no frame; check what else its sender "
                     "writes to the pipe");
    }
    if (!message) {
      if (now - last_arrival_ > kStreamSilence) sequencer.note_silence();
      return;
    }
    last_arrival_ = now;
    if (message->empty()) return end(std::nullopt);
    const bool is_line = message->size() == format_.line_bytes();
    if (begins_as_frame(*message) && !(is_line && kind_ == Kind::bare)) return add_frame(*message);
    if (is_line) return add_bare_line(*message);
    refuse(wrong_size(message->size(), format_.line_bytes()),
           kind_ == Kind::framed ? std::nullopt : std::optional(next_number_));
  }

  CameraStatus status;
  FrameSequencer sequencer;

 private:
  enum class Kind { unknown, bare, framed };

  void add_bare_line(std::span<const std::byte> message) {
    // With a count of their own, so that one among frames is a stray.
    if (std::exchange(kind_, Kind::bare) == Kind::framed) next_number_ = 0;
    accept({format_, next_number_}, message);
  }

  void add_frame(std::span<const std::byte> message) {
    kind_ = Kind::framed;
    const std::size_t frame_bytes = format_.line_bytes() + kStreamFrameExtraBytes;
    const std::optional<StreamFrame> header = read_stream_header(message);
    if (!header) {
      const bool is_cut = message.size() < kStreamHeaderBytes;
      return refuse("its header is damaged", is_cut ? std::optional(next_number_) : std::nullopt);
    }
    std::optional<std::uint64_t> number;
    if (!header->is_end) number = header->sequence;
    if (header->format != format_) {
      return refuse("it has " + describe(header->format) + ", not " + describe(format_), number);
    }
    if (message.size() != frame_bytes)
      return refuse(wrong_size(message.size(), frame_bytes), number);
    if (!open_stream_frame(message)) return refuse("its checksum is wrong", number);
    if (header->is_end) return end(header->sequence);
    accept(*header, message.subspan(kStreamHeaderBytes, format_.line_bytes()));
  }

  void accept(const StreamFrame& frame, std::span<const std::byte> bytes) {
    status.count_good_frame();
    const auto time = stream_clock_.time_of(frame.sequence, std::clamp(frame.age, {}, kMostAge));
    sequencer.add(frame.sequence, {.time = time, .pose = frame.pose, .valid = true}, bytes);
    next_number_ = frame.sequence + 1;
  }

  /// `number` is that of the line that the message seems to have been.
  void refuse(const std::string& cause, const std::optional<std::uint64_t>& number) {
    status.count_refused_frame(cause);
    inlet_->resynchronize();
    if (!number) return;
    sequencer.add(*number, {.time = last_arrival_});
    next_number_ = *number + 1;
  }

  void end(std::optional<std::uint64_t> count) {
    sequencer.end(count, last_arrival_);
    inlet_.reset();
  }

  std::string wrong_size(std::size_t bytes, std::size_t wanted) const {
    return "it has " + std::to_string(bytes) + " bytes, but " + describe(format_) + " take " +
           std::to_string(wanted);
  }

  LineFormat format_;
  const Clock& clock_;
  StreamClock stream_clock_;
  std::unique_ptr<StreamInlet> inlet_;  ///< None after the end.
  Kind kind_ = Kind::unknown;           ///< Of the last message.
  std::uint64_t next_number_ = 0;       ///< For a message that has none.
  std::chrono::nanoseconds last_arrival_{};
};

StreamSensor::StreamSensor(const std::string& place, const CameraOptions& options, Warn warn,
                           const Clock& clock)
    : info_(describe_camera(options)),
      receiver_(std::make_unique<Receiver>(place, options, info_.format, std::move(warn), clock)) {
  info_.paced = options.line_rate_hz > 0;
}

StreamSensor::StreamSensor(StreamSensor&& other) noexcept = default;
StreamSensor::~StreamSensor() = default;

std::size_t StreamSensor::buffer_bytes(const std::string& place, std::size_t line_bytes) {
  const std::size_t queue_bytes =
      is_zeromq_endpoint(place) ? std::max(kStreamQueueBytes, 4 * line_bytes) : 0;
  return queue_bytes + (FrameSequencer::capacity(line_bytes) + 1) * line_bytes;
}

ReadStatus StreamSensor::read(std::span<std::byte> bytes, LineInfo& line,
                              std::chrono::nanoseconds timeout) {
  FrameSequencer& sequencer = receiver_->sequencer;
  if (sequencer.take(bytes, line)) return ReadStatus::line;
  if (receiver_->has_ended()) return ReadStatus::end;
  if (info_.paced)
    timeout = std::min<std::chrono::nanoseconds>(timeout, StreamClock::kLookInterval);
  receiver_->receive(timeout);
  if (sequencer.take(bytes, line)) return ReadStatus::line;
  return receiver_->has_ended() ? ReadStatus::end : ReadStatus::timeout;
}

std::optional<std::uint64_t> StreamSensor::lines_at_end() const {
  return receiver_->sequencer.lines();
}

std::vector<Condition> StreamSensor::conditions() const {
  return receiver_->status.conditions();
}

}  // namespace swathe::hal
