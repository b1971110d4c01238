#pragma once

#include <memory>
#include <span>
#include <vector>

#include "hal/sensor/line_sensor.hpp"
#include "kernels/core/executor.hpp"
#include "pipeline/model.hpp"
#include "pipeline/tile.hpp"
#include "pipeline/train_options.hpp"

namespace swathe::pipeline {

struct TrainingScene {
  std::unique_ptr<hal::LineSensor> sensor;
  std::vector<Label> labels;  ///< One for each pixel, 0 where unlabelled; or empty for none.
};

/// Fits a model. Each scene is read once, a tile at a time, and only a sample of it is kept.
Model train(kernels::Executor& exec, std::span<const TrainingScene> scenes,
            std::vector<LegendEntry> legend, const TrainOptions& options);

}  // namespace swathe::pipeline
