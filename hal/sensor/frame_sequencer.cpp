#include "hal/sensor/frame_sequencer.hpp"

#include <algorithm>
#include <string>

namespace swathe::hal {
namespace {

constexpr std::size_t kHeldBytes = std::size_t{4} << 20U;
constexpr std::size_t kLeastHeld = 3;
constexpr std::chrono::seconds kLongestHold{2};
/// So few lines can be lost at a stream's start. A higher first number is a stream that was
/// running.
constexpr std::uint64_t kFewLines = 16;
/// How many places early a frame may come, from a sender with several threads.
constexpr std::uint64_t kMostEarlyLines = 4;
/// One more frame confirms a gap of up to this. A longer one needs all that can be held.
constexpr std::uint64_t kShortGapLines = 256;
/// A longer jump in a sender's numbers is a new count, not a loss.
constexpr std::uint64_t kMostGapLines = std::uint64_t{1} << 20U;
/// So is one that is longer by this than the time allows.
constexpr double kGapSlackLines = 4096;

/// Whether `to` is `from`, or at most `most` after it.
bool is_within(std::uint64_t from, std::uint64_t to, std::uint64_t most) {
  return to >= from && to - from <= most;
}

}  // namespace

std::size_t FrameSequencer::capacity(std::size_t line_bytes) {
  return std::clamp<std::size_t>(kHeldBytes / line_bytes, kLeastHeld, 32);
}

FrameSequencer::FrameSequencer(const CameraOptions& options, std::size_t line_bytes,
                               CameraStatus& status)
    : line_rate_hz_(options.line_rate_hz),
      keeps_numbers_(options.keeps_numbers),
      capacity_(capacity(line_bytes)),
      status_(status) {
  held_.reserve(capacity_);
}

void FrameSequencer::add(std::uint64_t number, const LineInfo& line,
                         std::span<const std::byte> bytes) {
  held_.push_back({number, line, bytes});
  is_silent_ = false;
}

void FrameSequencer::end(std::optional<std::uint64_t> count, std::chrono::nanoseconds time) {
  if (count) held_.push_back({*count, {.time = time, .valid = true}, {}, {}, true});
  has_ended_ = true;
}

bool FrameSequencer::take(std::span<std::byte> bytes, LineInfo& line) {
  while (!held_.empty()) {
    const Held& first = held_.front();
    if (next_line_ < paused_lines_) {
      line = {.sequence = next_line_++, .time = first.line.time, .paused = true};
      return true;
    }
    const Verdict verdict = judge();
    if (verdict == Verdict::wait) {
      Held& newest = held_.back();
      if (newest.copy.empty()) newest.copy.assign(newest.bytes.begin(), newest.bytes.end());
      newest.bytes = newest.copy;
      return false;
    }
    if (verdict == Verdict::early) {
      const auto due = std::ranges::find(held_, next_number_, &Held::number);
      std::rotate(held_.begin(), due, due + 1);
    } else if (verdict != Verdict::believe) {
      drop(verdict);
    } else if (!has_joined_) {
      join(first.number);
    } else {
      advance_to(first);
      const auto is_valid = [](const Held& frame) { return frame.line.valid; };
      const bool is_given =
          !first.is_end &&
          (is_valid(first) || (!has_ended_ && std::ranges::none_of(later(), is_valid)));
      line = first.line;
      line.sequence = first.is_end ? next_line_ : next_line_++;
      std::ranges::copy(first.bytes, bytes.begin());
      held_.erase(held_.begin());
      if (is_given) return true;
    }
  }
  return false;
}

FrameSequencer::Verdict FrameSequencer::judge() const {
  const Held& first = held_.front();
  if (first.is_end) return Verdict::believe;
  if (const auto verdict = first.line.valid ? std::nullopt : judge_refused()) return *verdict;
  if (first.number == next_number_) return Verdict::believe;
  return first.number > next_number_ ? judge_ahead() : judge_behind();
}

/// Nothing if its number can be judged as a good frame's is.
std::optional<FrameSequencer::Verdict> FrameSequencer::judge_refused() const {
  const std::uint64_t number = held_.front().number;
  bool has_neighbor = is_within(next_number_, number, kFewLines);
  bool has_good_frame = false;
  for (const Held& frame : later()) {
    // It must not take the place of a good frame.
    if (frame.line.valid && frame.number >= next_number_ && frame.number <= number) {
      return Verdict::ignore;
    }
    has_good_frame = has_good_frame || frame.line.valid;
    has_neighbor = has_neighbor || is_within(number + 1, frame.number, kFewLines);
  }
  if (!has_good_frame && can_wait() && !is_silent_) return Verdict::wait;
  return has_neighbor ? std::nullopt : std::optional(Verdict::ignore);
}

FrameSequencer::Verdict FrameSequencer::judge_ahead() const {
  const Held& first = held_.front();
  const std::uint64_t gap = first.number - next_number_;
  const bool is_likely =
      !has_joined_ || gap <= kShortGapLines || double(gap) <= lines_by_clock(first);
  bool is_followed = false;
  for (const Held& frame : later()) {
    if (frame.line.valid && frame.number >= next_number_ && frame.number < first.number) {
      const bool is_due = frame.number == next_number_ && !frame.is_end &&
                          std::ranges::count(held_, next_number_, &Held::number) == 1;
      return is_due && gap <= kMostEarlyLines ? Verdict::early : Verdict::stray;
    }
    is_followed = is_followed || is_within(first.number + 1, frame.number, kMostGapLines);
    if (is_followed && is_likely) return Verdict::believe;
  }
  if (is_likely && is_silent_) return Verdict::believe;
  if (can_wait()) return Verdict::wait;
  return is_likely || is_followed ? Verdict::believe : Verdict::stray;
}

FrameSequencer::Verdict FrameSequencer::judge_behind() const {
  const std::uint64_t number = held_.front().number;
  if (number + 1 == next_number_) return Verdict::old;
  std::uint64_t reached = number;
  std::size_t followers = 0;
  for (const Held& frame : later()) {
    const bool counts_on_from_zero = number == 0 && frame.number == reached + 1;
    if (frame.line.valid && is_within(next_number_, frame.number, kShortGapLines) &&
        !counts_on_from_zero) {
      return Verdict::old;
    }
    if (!is_within(reached, frame.number, kShortGapLines)) continue;
    reached = frame.number;
    ++followers;
  }
  const bool is_near_zero = number < kFewLines;
  const bool repeats_the_latest = reached + 1 == next_number_ && !is_near_zero;
  const bool is_restart =
      reached > number && 2 * followers >= later().size() && !repeats_the_latest;
  if (is_restart && is_near_zero && is_silent_) return Verdict::believe;
  if (can_wait()) return Verdict::wait;
  return is_restart ? Verdict::believe : Verdict::old;
}

bool FrameSequencer::can_wait() const {
  // A slow camera must not look silent while its frames are held.
  const bool has_waited_long =
      held_.size() >= kLeastHeld && held_.back().line.time - held_.front().line.time > kLongestHold;
  return !has_ended_ && held_.size() < capacity_ && !has_waited_long;
}

/// The most that a camera can have made between the last line and this frame.
double FrameSequencer::lines_by_clock(const Held& frame) const {
  return 2 * line_rate_hz_ * std::chrono::duration<double>(frame.line.time - last_time_).count();
}

void FrameSequencer::drop(Verdict verdict) {
  const std::string text = "the stream had frame " + std::to_string(held_.front().number) +
                           " where " + std::to_string(next_number_) +
                           " was due, and it was left out; check the sender's numbers";
  if (verdict == Verdict::old) status_.degrade("old_frames", text);
  if (verdict == Verdict::stray) status_.degrade("refused_frames", text);
  held_.erase(held_.begin());
}

void FrameSequencer::join(std::uint64_t number) {
  has_joined_ = true;
  next_number_ = number;
  if (number < kFewLines) {
    next_line_ = number;
  } else if (keeps_numbers_ && number <= kMostGapLines) {
    paused_lines_ = number;
  }
}

void FrameSequencer::advance_to(const Held& frame) {
  const std::uint64_t gap = frame.number - next_number_;
  const bool had_time =
      line_rate_hz_ == 0 || double(gap) <= std::max(lines_by_clock(frame), 0.0) + kGapSlackLines;
  if (gap <= kMostGapLines && had_time) {
    next_line_ += gap;
  } else if (!frame.is_end) {
    status_.degrade("restarted",
                    "the stream's numbers begin again at " + std::to_string(frame.number) +
                        ", so the map has a seam at line " + std::to_string(next_line_));
  }
  next_number_ = frame.number + 1;
  last_time_ = frame.line.time;
}

}  // namespace swathe::hal
