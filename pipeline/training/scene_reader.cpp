#include "pipeline/training/scene_reader.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <utility>

namespace swathe::pipeline {

TileFormat SceneReader::format_of_reads(const hal::SensorInfo& info) {
  constexpr std::size_t kValuesPerRead = std::size_t{1} << 21U;
  const std::size_t lines =
      kernels::divide_up(kValuesPerRead, info.format.samples * info.format.bands);
  return {info.format, std::min(std::bit_floor(lines), kDefaultTileLines), info.no_data};
}

SceneReader::SceneReader(const kernels::Executor& exec, const TrainingScene& scene,
                         FittedStage prepare)
    : SceneReader(exec, scene.open(), std::move(prepare)) {
  calibrate(prepare_, scene.calibration, info());
}

SceneReader::SceneReader(const kernels::Executor& exec, std::unique_ptr<hal::LineSensor> sensor,
                         FittedStage prepare)
    : exec_(exec),
      sensor_(std::move(sensor)),
      prepare_(std::move(prepare)),
      format_(format_of_reads(info())),
      bytes_(format_.bytes()),
      valid_(format_.lines),
      lines_(format_.lines),
      gains_(format_.lines) {}

void SceneReader::seek(std::size_t line) {
  lines_read_ = line - line % format_.lines;
  sensor_->seek(lines_read_);
  has_sought_ = true;
}

std::optional<kernels::RawLines> SceneReader::next() {
  const std::size_t line_bytes = format_.line.line_bytes();
  std::size_t count = 0;
  while (count < format_.lines) {
    hal::LineInfo& line = lines_[count] = {};
    const auto status = sensor_->read(std::span(bytes_).subspan(count * line_bytes, line_bytes),
                                      line, std::chrono::seconds(1));
    if (status == hal::ReadStatus::end) break;
    // A sensor that cannot seek goes on from where it was.
    if (has_sought_ && line.sequence < lines_read_) continue;
    if (status == hal::ReadStatus::line) valid_[count++] = line.valid ? 1 : 0;
  }
  if (count == 0) return std::nullopt;
  lines_read_ += count;
  if (info().lines)
    exec_.report_progress("reading",
                          static_cast<double>(lines_read_) / static_cast<double>(*info().lines));
  return raw_lines(format_, count, bytes_.data(), valid_.data(),
                   line_gains(std::span(lines_).first(count), gains_));
}

}  // namespace swathe::pipeline
