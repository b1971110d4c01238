#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "hal/sensor/line_sensor.hpp"
#include "kernels/core/executor.hpp"
#include "pipeline/model/calibration.hpp"
#include "pipeline/model/model.hpp"
#include "pipeline/runtime/tile.hpp"
#include "pipeline/training/train_options.hpp"

namespace swathe::pipeline {

struct TrainingScene {
  /// Gives the scene from its first line. It is read two or three times, and never held whole.
  std::function<std::unique_ptr<hal::LineSensor>()> open;
  std::vector<Label> labels = {};  ///< One for each pixel, 0 where unlabelled; or empty for none.
  CalibrationOptions calibration = {};
};

/// Fits a model, and measures each tier's accuracy. With `options.clusters` the scenes need no
/// labels, and the legend an entry for each cluster.
Model train(kernels::Executor& exec, std::span<const TrainingScene> scenes,
            std::vector<LegendEntry> legend, const TrainOptions& options);

}  // namespace swathe::pipeline
