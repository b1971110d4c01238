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
  TileFiller filler(ring, !sensor.info().paced, first_line, taps.pose);
  Pulse unwatched;
  Pulse& pulse = taps.pulse != nullptr ? *taps.pulse : unwatched;
  while (!stop.stop_requested()) {
    const std::span<std::byte> bytes = filler.destination();
    hal::LineInfo line;
    pulse.beat();
    sensor.read_ahead(filler.fresh_room());
    const hal::ReadStatus status = sensor.read(bytes, line, kReadTimeout);
    // An unpaced replay waits for room in the ring for as long as the governor likes.
    if (!sensor.info().paced) pulse.suspend();
    if (status == hal::ReadStatus::line) {
      if (!report.first_line_time) report.first_line_time = line.time;
      if (taps.recorder != nullptr && line.sequence >= std::max(filler.next_line(), first_line))
        taps.recorder->add(line, bytes);
      filler.accept(line, bytes);
    } else if (status == hal::ReadStatus::end) {
      pulse.suspend();
      filler.finish();
      report.lines = std::max(filler.next_line(), sensor.lines_at_end().value_or(0));
      break;
    }
  }
  pulse.suspend();
  return report;
}

}  // namespace swathe::firmware
