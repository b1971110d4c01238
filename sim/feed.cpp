#include "sim/feed.hpp"

#include <cstring>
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

template <class Value>
void fill_values(std::span<std::byte> bytes, Value value) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof value) {
    std::memcpy(&bytes[at], &value, sizeof value);
  }
}

/// Sets every value to the full scale of a converter of 16 bits, or of the type if that is less.
void saturate(hal::SampleType type, std::span<std::byte> bytes) {
  using enum hal::SampleType;
  if (type == int16) return fill_values<std::int16_t>(bytes, INT16_MAX);
  if (type == int32 || type == uint32) return fill_values<std::uint32_t>(bytes, UINT16_MAX);
  if (type == int64 || type == uint64) return fill_values<std::uint64_t>(bytes, UINT16_MAX);
  if (type == float32) return fill_values<float>(bytes, UINT16_MAX);
  if (type == float64) return fill_values<double>(bytes, UINT16_MAX);
  fill_values<std::uint8_t>(bytes, UINT8_MAX);
}

/// A sound frame, but with one sample too many.
std::vector<std::byte> resized_frame(hal::StreamFrame frame) {
  ++frame.format.samples;
  std::vector<std::byte> bytes(frame.format.line_bytes() + hal::kStreamFrameExtraBytes);
  hal::seal_stream_frame(frame, bytes);
  return bytes;
}

}  // namespace

FeedReport feed(hal::LineSensor& source, hal::StreamOutlet& outlet, const FeedOptions& options,
                hal::Clock& clock) {
  const hal::LineFormat& format = source.info().format;
  std::vector<std::byte> frame(format.line_bytes() + hal::kStreamFrameExtraBytes);
  const auto bytes = std::span(frame).subspan(hal::kStreamHeaderBytes, format.line_bytes());
  FaultyCamera camera(options.faults, options.line_rate_hz);
  FeedReport report;
  std::vector<std::byte> first_frame;
  std::uint64_t next_number = 0;
  std::optional<std::chrono::nanoseconds> start;

  for (hal::LineInfo line; source.read(bytes, line, {}) == hal::ReadStatus::line;) {
    LineFate fate = camera.next();
    next_number = fate.number + 1;
    if (!line.valid) fate = {.copies = 0};
    tally(report, fate, line.sequence);
    if (options.on_line) options.on_line(line.sequence);
    if (fate.copies == 0) continue;

    const auto pose = options.pose != nullptr ? options.pose->pose_of(line) : line.pose;
    // Its age must be known before it is sealed. Others are sealed first, to leave on time.
    const bool is_live = source.info().paced;
    if (is_live) clock.sleep_until(line.time + fate.sent - fate.captured);
    const auto age = is_live ? clock.now() - line.time : fate.sent - fate.captured;
    const hal::StreamFrame header{format, fate.number, age, pose};
    if (fate.overexposed) saturate(format.type, bytes);
    hal::seal_stream_frame(header, frame);
    if (first_frame.empty()) first_frame = frame;
    if (fate.damaged) bytes[line.sequence % bytes.size()] ^= std::byte{0xFF};
    if (start && !is_live) clock.sleep_until(*start + fate.sent);
    if (fate.follows_old_frame) outlet.send(first_frame);
    for (std::size_t copy = 0; copy < fate.copies; ++copy) {
      if (fate.resized) {
        outlet.send(resized_frame(header));
      } else {
        outlet.send(frame);
      }
    }
    if (!start) start = clock.now() - fate.sent;
  }
  hal::seal_stream_frame({.format = format, .sequence = next_number, .is_end = true}, frame);
  outlet.send(frame);
  outlet.finish();
  if (start) report.seconds = std::chrono::duration<double>(clock.now() - *start).count();
  return report;
}

}  // namespace swathe::sim
