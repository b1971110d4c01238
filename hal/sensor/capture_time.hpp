#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

// A frame reaches the reader late whenever the computer or the cable stalls. These tell when it
// would have come without the stall, on the monotonic clock.
namespace swathe::hal {

/// For a camera that stamps its frames. Delays only ever add, so the offset between the two clocks
/// is the least that any frame has shown. It may creep upwards as fast as two crystals can drift.
class CameraClock {
 public:
  /// Stamps may wrap or start again. While they do not keep time, the result is `arrival`.
  std::chrono::nanoseconds time_of(std::chrono::nanoseconds stamp,
                                   std::chrono::nanoseconds arrival);

 private:
  void watch_delay(std::chrono::nanoseconds delay, std::chrono::nanoseconds arrival);

  std::optional<std::chrono::nanoseconds> last_stamp_;
  std::chrono::nanoseconds last_time_{};
  std::chrono::nanoseconds offset_{};
  std::optional<std::chrono::nanoseconds> late_since_;  ///< Every frame since then was late.
  std::chrono::nanoseconds least_delay_{};              ///< Of those frames.
  std::chrono::nanoseconds distrusted_until_{};
};

/// For a stream, which has no stamps. Frames that piled up while the reader stalled are spread
/// back over the stall at the line rate.
class StreamClock {
 public:
  /// The reader must look at the stream this often, so that a longer pause shows a stall.
  static constexpr std::chrono::milliseconds kLookInterval{10};

  /// With a rate of 0 it corrects nothing.
  StreamClock(double line_rate_hz, std::chrono::nanoseconds opened)
      : line_rate_hz_(line_rate_hz), last_look_(opened) {}

  void note_look(std::chrono::nanoseconds now, bool found_frame);
  /// Of the frame that the last look found. It was `age` old when it was sent.
  std::chrono::nanoseconds time_of(std::uint64_t number, std::chrono::nanoseconds age);

 private:
  double line_rate_hz_;
  std::chrono::nanoseconds last_look_;
  std::chrono::nanoseconds stall_start_{};
  std::optional<std::chrono::nanoseconds> backlog_until_;
  std::optional<std::uint64_t> last_number_;
  std::chrono::nanoseconds last_time_{};
};

}  // namespace swathe::hal
