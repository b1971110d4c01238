#include "hal/sensor/replay_sensor.hpp"

#include "hal/formats/capture_fields.hpp"
#include "hal/recording/exposures.hpp"

namespace swathe::hal {
namespace {

SensorInfo describe(const CubeReader& reader, bool paced) {
  SensorInfo info = describe_cube(reader.header());
  info.source = "replay:" + reader.fingerprint();
  info.paced = paced;
  return info;
}

}  // namespace

SensorInfo describe_cube(const CubeHeader& header) {
  const Georeference stated = portable(header.georeference);
  SensorInfo info{.format = header.format,
                  .wavelengths_nm = header.wavelengths_nm,
                  .no_data = header.no_data,
                  .lines = header.lines,
                  .map_info = stated.map_info,
                  .coordinate_system = stated.coordinate_system,
                  .bad_bands = header.good_bands,
                  .projection_info = stated.projection_info,
                  .geometry = {.part = stated.part},
                  .place = stated.place};
  info.bad_bands.flip();
  info.camera_settings = camera_settings(header);
  if (header.gains.empty() && header.offsets.empty() && !header.reflectance_scale) return info;
  const double scale = header.reflectance_scale.value_or(1);
  for (std::size_t band = 0; band < header.format.bands; ++band) {
    info.gains.push_back((header.gains.empty() ? 1 : header.gains[band]) / scale);
    info.offsets.push_back((header.offsets.empty() ? 0 : header.offsets[band]) / scale);
  }
  return info;
}

ReplaySensor::ReplaySensor(const ReplayOptions& options, Clock& clock)
    : options_(options),
      reader_(options.cube, options.crop),
      exposures_(std::make_shared<RecordedExposures>(reader_.file())),
      info_(describe(reader_, options.line_rate_hz > 0)),
      clock_(clock),
      first_dark_line_(first_dark_line(reader_.header())) {
  reader_.require_readable();
  if (file().track_path.empty()) return;
  info_.geometry = track_.emplace(file().track_path).geometry().for_part(info_.geometry.part);
}

void ReplaySensor::seek(std::uint64_t line) {
  next_line_ = line;
  start_line_ = line;
  start_time_.reset();
  ahead_ = {};
}

void ReplaySensor::read_ahead(std::span<std::byte> room) {
  if (!info_.paced && ahead_.empty()) ahead_ = reader_.read_many(next_line_, room);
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
  if (!ahead_.empty() && ahead_.data() == bytes.data()) {
    ahead_ = ahead_.subspan(bytes.size());
  } else {
    ahead_ = {};
    reader_.read_line(next_line_, bytes);
  }
  if (due > now) clock_.sleep_until(due);
  line = {.sequence = next_line_++, .time = due, .valid = true};
  line.relative_exposure = exposures_->at(options_.crop.value_or(Crop{}).line + line.sequence);
  if (track_) follow_track(line);
  // Taken with the shutter shut, so it is no part of the scene, and not lost either.
  if (line.sequence >= first_dark_line_) {
    line.valid = false;
    line.paused = true;
  }
  return ReadStatus::line;
}

void ReplaySensor::follow_track(LineInfo& line) const {
  const TrackPoint point = track_->at(options_.crop.value_or(Crop{}).line + line.sequence);
  line.valid = point.valid;
  line.pose = point.pose;
  if (!point.processing || point.processing->model_id != as_flown_with_) return;
  line.valid = !point.processing->left_out;
  line.tier = point.processing->tier;
}

// Each time is reckoned from the start, so that rounding and late wake-ups never add up.
std::chrono::nanoseconds ReplaySensor::due_time(std::chrono::nanoseconds now) {
  if (!start_time_) start_time_ = now;
  const std::chrono::duration<double> elapsed(static_cast<double>(next_line_ - start_line_) /
                                              options_.line_rate_hz);
  return *start_time_ + std::chrono::round<std::chrono::nanoseconds>(elapsed);
}

}  // namespace swathe::hal
