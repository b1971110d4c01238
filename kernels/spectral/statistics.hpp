#pragma once

#include <cstddef>
#include <vector>

#include "kernels/core/executor.hpp"

namespace swathe::kernels {

/// Decomposing a covariance takes time cubic in the bands: minutes, at this many.
inline constexpr std::size_t kMostStatisticsBands = 4096;

/// Only MNF needs the noise, and estimating it doubles the work.
enum class Noise { estimate, skip };

struct BandStatistics {
  std::size_t pixels = 0;  ///< Those that took part.
  std::vector<double> mean;
  Matrix<double> covariance;  ///< Divided by one less than the pixels.

  std::size_t pairs = 0;          ///< Neighbouring pixels behind the two below; 0 if skipped.
  std::vector<double> mean_step;  ///< From a pixel to its neighbour.
  Matrix<double> noise;           ///< Half the mean outer product of those steps.
};

/// Job: gathers statistics, in double, over images that come one after another, so that a cube of
/// any length can stream through in runs of whole lines.
class StatisticsAccumulator {
 public:
  StatisticsAccumulator(Executor& exec, std::size_t bands, Noise noise = Noise::estimate);

  /// Adds an image in host memory. Pixels that are masked or not usable take no part; an empty
  /// mask hides none. Neighbours lie along a line, or across lines in an image one sample wide.
  void add(ImageView image);

  /// Refuses if no pixel has taken part.
  BandStatistics result() const;

 private:
  void add_run(ImageView image, std::size_t first, std::size_t count);

  Executor& exec_;
  std::size_t bands_;
  Noise noise_;
  std::vector<float> origin_;  // The first pixel. Sums about it do not cancel.
  Buffer<double> pixel_moments_;
  Buffer<double> step_moments_;
};

/// Job: the statistics of one image in host memory.
BandStatistics band_statistics(Executor& exec, ImageView image, Noise noise = Noise::estimate);

}  // namespace swathe::kernels
