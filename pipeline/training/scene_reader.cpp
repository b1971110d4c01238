#include "pipeline/training/scene_reader.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <utility>

namespace swathe::pipeline {
namespace {

TileFormat format_of_reads(const hal::SensorInfo& info) {
  constexpr std::size_t kValuesPerRead = std::size_t{1} << 21U;
  const std::size_t lines =
      kernels::divide_up(kValuesPerRead, info.format.samples * info.format.bands);
  return {info.format, std::min(std::bit_floor(lines), kDefaultTileLines), info.no_data};
}

}  // namespace

SceneReader::SceneReader(const kernels::Executor& exec, const TrainingScene& scene,
                         FittedStage prepare)
    : exec_(exec),
      sensor_(scene.open()),
      prepare_(std::move(prepare)),
      format_(format_of_reads(info())),
      bytes_(format_.bytes()),
      valid_(format_.lines) {
  calibrate(prepare_, scene.calibration, info());
}

std::optional<kernels::RawLines> SceneReader::next() {
  const std::size_t line_bytes = format_.line.line_bytes();
  std::size_t count = 0;
  while (count < format_.lines) {
    hal::LineInfo line;
    const auto status = sensor_->read(std::span(bytes_).subspan(count * line_bytes, line_bytes),
                                      line, std::chrono::seconds(1));
    if (status == hal::ReadStatus::end) break;
    if (status == hal::ReadStatus::line) valid_[count++] = line.valid ? 1 : 0;
  }
  if (count == 0) return std::nullopt;
  lines_read_ += count;
  if (info().lines)
    exec_.report_progress("reading",
                          static_cast<double>(lines_read_) / static_cast<double>(*info().lines));
  return raw_lines(format_, count, bytes_.data(), valid_.data());
}

}  // namespace swathe::pipeline
