#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hal/sensor/camera_status.hpp"

namespace swathe::hal {

/// Turns a sender's frame numbers into the flight's line numbers.
///
/// A frame with the expected number passes at once. Any other is held until the frames after it
/// show whether lines were lost, the sender restarted, or the frame is a stray.
class FrameSequencer {
 public:
  /// How many frames it may hold.
  static std::size_t capacity(std::size_t line_bytes);

  FrameSequencer(const CameraOptions& options, std::size_t line_bytes, CameraStatus& status);

  /// Call it only when `take` has given false, and keep `bytes` until it does so again. A line that
  /// is not valid stands for a refused frame, whose number may be wrong.
  void add(std::uint64_t number, const LineInfo& line, std::span<const std::byte> bytes = {});
  /// No frame has come for a while, so those held should not wait for one.
  void note_silence() { is_silent_ = true; }
  /// `count` is how many lines the sender says that there were.
  void end(std::optional<std::uint64_t> count, std::chrono::nanoseconds time);

  /// False if no line is ready. A lost line is given only if no good one is there to show the gap.
  bool take(std::span<std::byte> bytes, LineInfo& line);

  /// Those taken, and those known to be lost.
  std::uint64_t lines() const { return next_line_; }

 private:
  struct Held {
    std::uint64_t number = 0;
    LineInfo line;
    std::span<const std::byte> bytes = {};
    std::vector<std::byte> copy = {};  ///< Of the bytes, once the frame has had to wait.
    bool is_end = false;
  };
  enum class Verdict { wait, believe, early, old, stray, ignore };

  // These judge the first frame that is held.
  Verdict judge() const;
  std::optional<Verdict> judge_refused() const;
  Verdict judge_ahead() const;
  Verdict judge_behind() const;

  std::span<const Held> later() const { return std::span(held_).subspan(1); }
  bool can_wait() const;
  double lines_by_clock(const Held& frame) const;
  void drop(Verdict verdict);
  void join(std::uint64_t number);
  void advance_to(const Held& frame);

  double line_rate_hz_;
  bool keeps_numbers_;
  std::size_t capacity_;
  CameraStatus& status_;
  std::vector<Held> held_;  ///< In the order of their coming.
  bool has_joined_ = false;
  bool is_silent_ = false;
  bool has_ended_ = false;
  std::uint64_t next_number_ = 0;
  std::uint64_t next_line_ = 0;
  std::uint64_t paused_lines_ = 0;  ///< At the start of the flight.
  std::chrono::nanoseconds last_time_{};
};

}  // namespace swathe::hal
