#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/core/matrix.hpp"
#include "pipeline/model/fitted_stage.hpp"
#include "pipeline/runtime/tile.hpp"

namespace swathe::pipeline {

/// A piece of a scene, as a flight's RHSEG would cut it, after the first stage.
struct SceneBlock {
  std::size_t scene = 0;
  std::size_t line = 0;
  std::size_t sample = 0;
  std::size_t lines = 0;
  std::size_t samples = 0;
  kernels::Matrix<float> components = {};  ///< NaN for a pixel without data.
  bool is_random = false;                  ///< Drawn to stand for the scenes, not for its labels.

  /// For stages with a halo: the block amid `margin` more lines on either side, and as many samples
  /// as far as the scene goes. Empty where the margin is 0.
  kernels::Matrix<float> surroundings = {};
  std::size_t margin = 0;
  std::size_t left_samples = 0;  ///< Of the surroundings, those before the block's own.
};

struct LabelledPixel {
  std::uint32_t block = 0;
  std::uint32_t pixel = 0;  ///< Within the block.
  Label label = kNoData;
  std::int32_t cell = 0;    ///< Its square of the scene; a square is held out whole.
  std::uint8_t fold = 0;    ///< In which round of validation it is held out.
  std::uint8_t barred = 0;  ///< A bit for each round that must not train on it.
};

/// What is kept of the training scenes. Whole blocks are kept so that spatial stages can run.
struct TrainingSet {
  FittedStage prepare;
  std::size_t classes = 0;  ///< In the legend.
  std::vector<SceneBlock> blocks = {};
  std::vector<LabelledPixel> labelled = {};  ///< In order of block.
  kernels::Matrix<float> clusters = {};      ///< Each class's centre, if there were no labels.
  kernels::Matrix<float> spectra = {};       ///< A sample with all the bands, for the preview.
  std::size_t margin = 0;                    ///< Of every block.
};

}  // namespace swathe::pipeline
