#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/spectral/raw_lines.hpp"
#include "pipeline/training/train.hpp"

namespace swathe::pipeline {

/// One pass over a training scene, a few lines at a time.
class SceneReader {
 public:
  /// The most that `next` gives at once.
  static TileFormat format_of_reads(const hal::SensorInfo& info);

  /// `prepare` is copied, and calibrated for this scene.
  SceneReader(const kernels::Executor& exec, const TrainingScene& scene, FittedStage prepare);

  /// For a first stage that is calibrated already.
  SceneReader(const kernels::Executor& exec, std::unique_ptr<hal::LineSensor> sensor,
              FittedStage prepare);

  const hal::SensorInfo& info() const { return sensor_->info(); }
  const FittedStage& prepare() const { return prepare_; }
  const TileFormat& format() const { return format_; }

  /// The next lines, in host memory, until there are none. They never cross a multiple of 64.
  std::optional<kernels::RawLines> next();
  /// The number of the next line.
  std::size_t position() const { return lines_read_; }
  /// Goes back or ahead, to this line or a little before it.
  void seek(std::size_t line);

 private:
  const kernels::Executor& exec_;
  std::unique_ptr<hal::LineSensor> sensor_;
  FittedStage prepare_;
  TileFormat format_;
  std::vector<std::byte> bytes_;
  std::vector<std::uint8_t> valid_;
  std::vector<hal::LineInfo> lines_;
  std::vector<float> gains_;
  std::size_t lines_read_ = 0;
  bool has_sought_ = false;
};

}  // namespace swathe::pipeline
