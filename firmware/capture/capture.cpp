#include "firmware/capture/capture.hpp"

#include <algorithm>

#include "firmware/capture/tile_filler.hpp"

namespace swathe::firmware {
namespace {

using pipeline::TileRing;

/// How long a silent sensor can delay a stop.
constexpr std::chrono::milliseconds kReadTimeout{200};

}  // namespace

CaptureReport run_capture(hal::LineSensor& sensor, TileRing& ring, std::uint64_t first_line,
                          const std::stop_token& stop, const CaptureTaps& taps) {
  CaptureReport report;
  LineAccount unread;
  LineAccount& account = taps.account != nullptr ? *taps.account : unread;
  TileFiller filler(ring, !sensor.info().paced, first_line, taps.pose, account);
  std::uint64_t next_recorded = taps.record_from.value_or(first_line);
  Pulse unwatched;
  Pulse& pulse = taps.pulse != nullptr ? *taps.pulse : unwatched;
  while (!stop.stop_requested()) {
    const std::span<std::byte> bytes = filler.destination();
    if (stop.stop_requested()) break;
    hal::LineInfo line;
    pulse.beat();
    // Lines that only the recording lacks must not be taken for the tile's.
    if (next_recorded >= filler.next_line() || taps.recorder == nullptr)
      sensor.read_ahead(filler.fresh_room());
    const hal::ReadStatus status = sensor.read(bytes, line, kReadTimeout);
    // An unpaced replay waits for room in the ring for as long as the governor likes.
    if (!sensor.info().paced) pulse.suspend();
    if (status == hal::ReadStatus::line) {
      if (!report.first_line_time) report.first_line_time = line.time;
      if (taps.recorder != nullptr && line.sequence >= next_recorded) {
        taps.recorder->add(line, bytes);
        next_recorded = line.sequence + 1;
      }
      filler.accept(line, bytes);
    } else if (status == hal::ReadStatus::end) {
      pulse.suspend();
      report.lines = std::max(filler.next_line(), sensor.lines_at_end().value_or(0));
      account.note_gap(*report.lines, LineAccount::Gap::camera);
      filler.finish();
      break;
    }
  }
  pulse.suspend();
  if (!report.lines && taps.account != nullptr && sensor.info().source.empty()) filler.finish();
  return report;
}

}  // namespace swathe::firmware
