#include "sim/feed.hpp"

#include <optional>

#include "hal/sensor/stream_frame.hpp"

namespace swathe::sim {
namespace {

void tally(FeedReport& report, const LineFate& fate, std::uint64_t line) {
  report.lines = line + 1;
  report.dropped += fate.copies == 0 ? 1 : 0;
  report.repeated += fate.copies > 1 ? 1 : 0;
  report.damaged += fate.damaged ? 1 : 0;
  if (!fate.arrives()) report.lost_lines.push_back(line);
}

}  // namespace

FeedReport feed(hal::LineSensor& source, hal::StreamOutlet& outlet, const FeedOptions& options,
                hal::Clock& clock) {
  const hal::LineFormat& format = source.info().format;
  std::vector<std::byte> frame(format.line_bytes() + hal::kStreamFrameExtraBytes);
  const auto bytes = std::span(frame).subspan(hal::kStreamHeaderBytes, format.line_bytes());
  FaultyCamera camera(options.faults, options.line_rate_hz);
  FeedReport report;
  std::optional<std::chrono::nanoseconds> start;

  for (hal::LineInfo line; source.read(bytes, line, {}) == hal::ReadStatus::line;) {
    LineFate fate = camera.next();
    if (!line.valid) fate = {.copies = 0};
    tally(report, fate, line.sequence);
    if (options.on_line) options.on_line(line.sequence);
    if (fate.copies == 0) continue;

    const auto pose = options.pose != nullptr ? options.pose->pose_of(line) : line.pose;
    hal::seal_stream_frame({format, line.sequence, fate.sent - fate.captured, pose}, frame);
    if (fate.damaged) bytes[line.sequence % bytes.size()] ^= std::byte{0xFF};
    if (start) clock.sleep_until(*start + fate.sent);
    for (std::size_t copy = 0; copy < fate.copies; ++copy) outlet.send(frame);
    if (!start) start = clock.now() - fate.sent;
  }
  hal::seal_stream_frame({.format = format, .sequence = report.lines, .is_end = true}, frame);
  outlet.send(frame);
  outlet.finish();
  if (start) report.seconds = std::chrono::duration<double>(clock.now() - *start).count();
  return report;
}

}  // namespace swathe::sim
