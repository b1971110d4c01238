#include "firmware/capture/capture.hpp"

#include <algorithm>
#include <vector>

namespace swathe::firmware {
namespace {

using pipeline::TileRing;

/// How long a silent sensor can delay a stop.
constexpr std::chrono::milliseconds kReadTimeout{200};

/// Puts lines in their places in the ring's slots.
class TileFiller {
 public:
  TileFiller(TileRing& ring, bool may_wait, std::uint64_t next_line, const hal::PoseSource* pose)
      : ring_(ring),
        pose_(pose),
        may_wait_(may_wait),
        tile_lines_(ring.format().lines),
        spare_(ring.format().line.line_bytes()),
        next_line_(next_line) {}

  std::uint64_t next_line() const { return next_line_; }

  /// Where to read to: the next line's own place, so that only a gap makes a copy necessary.
  std::span<std::byte> destination() { return has_slot() ? place_of(next_line_) : spare_; }

  /// All of a tile's room, if the next line is its first.
  std::span<std::byte> fresh_tile() const {
    return next_line_ % tile_lines_ == 0 ? slot_.bytes : std::span<std::byte>{};
  }

  void accept(const hal::LineInfo& line, std::span<const std::byte> bytes) {
    if (line.sequence < next_line_) return;
    if (filled_ > 0 && line.sequence / tile_lines_ != slot_.lines[0].sequence / tile_lines_) {
      std::ranges::copy(bytes, spare_.begin());
      bytes = spare_;
      mark_lost_up_to(slot_.lines[0].sequence, tile_lines_);
      publish();
    }
    next_line_ = line.sequence + 1;
    if (!has_slot()) return;

    const std::size_t index = line.sequence % tile_lines_;
    mark_lost_up_to(line.sequence - index, index);
    const std::span<std::byte> place = place_of(line.sequence);
    if (place.data() != bytes.data()) std::ranges::copy(bytes, place.begin());
    slot_.lines[filled_++] = line;
    if (filled_ == tile_lines_) publish();
  }

  /// Hands over the lines so far, if there are any.
  void publish() {
    if (filled_ == 0) return;
    // Only now, when measurements have come for the time after nearly every line.
    for (hal::LineInfo& line : slot_.lines.first(pose_ != nullptr ? filled_ : 0)) {
      if (line.valid) line.pose = pose_->pose_of(line);
    }
    ring_.publish(filled_);
    slot_ = {};
    filled_ = 0;
  }

 private:
  bool has_slot() {
    if (slot_.lines.empty()) {
      slot_ = (may_wait_ ? ring_.acquire() : ring_.try_acquire()).value_or(TileRing::Slot{});
    }
    return !slot_.lines.empty();
  }

  std::span<std::byte> place_of(std::uint64_t line) const {
    return slot_.bytes.subspan(line % tile_lines_ * spare_.size(), spare_.size());
  }

  void mark_lost_up_to(std::uint64_t tile_start, std::size_t index) {
    for (; filled_ < index; ++filled_) slot_.lines[filled_] = {.sequence = tile_start + filled_};
  }

  TileRing& ring_;
  const hal::PoseSource* pose_;
  bool may_wait_;
  std::size_t tile_lines_;
  std::vector<std::byte> spare_;
  std::uint64_t next_line_;
  TileRing::Slot slot_;  ///< Empty between tiles, and while the ring is full.
  std::size_t filled_ = 0;
};

}  // namespace

CaptureReport run_capture(hal::LineSensor& sensor, TileRing& ring, std::uint64_t first_line,
                          const std::stop_token& stop, const CaptureTaps& taps) {
  CaptureReport report;
  TileFiller filler(ring, !sensor.info().paced, first_line, taps.pose);
  Pulse unwatched;
  Pulse& pulse = taps.pulse != nullptr ? *taps.pulse : unwatched;
  while (!stop.stop_requested()) {
    const std::span<std::byte> bytes = filler.destination();
    hal::LineInfo line;
    pulse.beat();
    sensor.read_ahead(filler.fresh_tile());
    const hal::ReadStatus status = sensor.read(bytes, line, kReadTimeout);
    // An unpaced replay waits for room in the ring for as long as the governor likes.
    if (!sensor.info().paced) pulse.suspend();
    if (status == hal::ReadStatus::line) {
      if (!report.first_line_time) report.first_line_time = line.time;
      if (taps.recorder != nullptr && line.sequence >= filler.next_line())
        taps.recorder->add(line, bytes);
      filler.accept(line, bytes);
    } else if (status == hal::ReadStatus::end) {
      filler.publish();
      report.lines = std::max(filler.next_line(), sensor.lines_at_end().value_or(0));
      break;
    }
  }
  pulse.suspend();
  return report;
}

}  // namespace swathe::firmware
