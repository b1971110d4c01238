#include "hal/sensor/replay_sensor.hpp"

namespace swathe::hal {
namespace {

SensorInfo describe(const CubeReader& reader, bool paced) {
  const CubeHeader& header = reader.header();
  return {.format = header.format,
          .wavelengths_nm = header.wavelengths_nm,
          .no_data = header.no_data,
          .lines = header.lines,
          .map_info = header.georeference.map_info,
          .coordinate_system = header.georeference.coordinate_system,
          .source = "replay:" + reader.fingerprint(),
          .paced = paced};
}

}  // namespace

ReplaySensor::ReplaySensor(const ReplayOptions& options, Clock& clock)
    : reader_(options.cube, options.crop),
      info_(describe(reader_, options.line_rate_hz > 0)),
      line_rate_hz_(options.line_rate_hz),
      clock_(clock) {
  reader_.require_readable();
}

void ReplaySensor::seek(std::uint64_t line) {
  next_line_ = line;
  start_line_ = line;
  start_time_.reset();
}

ReadStatus ReplaySensor::read(std::span<std::byte> bytes, LineInfo& line,
                              std::chrono::nanoseconds timeout) {
  if (next_line_ >= reader_.header().lines) return ReadStatus::end;
  const std::chrono::nanoseconds now = clock_.now();
  const std::chrono::nanoseconds due = info_.paced ? due_time(now) : now;
  if (due - now > timeout) {
    clock_.sleep_until(now + timeout);
    return ReadStatus::timeout;
  }
  reader_.read_line(next_line_, bytes);
  if (due > now) clock_.sleep_until(due);
  line = {.sequence = next_line_++, .time = due, .valid = true};
  return ReadStatus::line;
}

// Each time is reckoned from the start, so that rounding and late wake-ups never add up.
std::chrono::nanoseconds ReplaySensor::due_time(std::chrono::nanoseconds now) {
  if (!start_time_) start_time_ = now;
  const std::chrono::duration<double> elapsed(static_cast<double>(next_line_ - start_line_) /
                                              line_rate_hz_);
  return *start_time_ + std::chrono::round<std::chrono::nanoseconds>(elapsed);
}

}  // namespace swathe::hal
