#pragma once

#include <cstddef>

#include "hal/formats/cube_reader.hpp"
#include "kernels/core/matrix.hpp"
#include "pipeline/model/references.hpp"

namespace swathe::ground {

/// A value for each detector element: a row for each band, and a column for each sample.
using Frame = kernels::Matrix<float>;

/// What each element read during a capture of something that does not change. An element that never
/// had a value is NaN throughout.
struct Exposure {
  /// From this many lines on, each element's highest and lowest value are left out of its mean and
  /// deviation, so that one cosmic ray or blank line does no harm.
  static constexpr std::size_t kLinesToTrim = 8;

  hal::CubeHeader header;
  Frame mean;
  Frame deviation;
  Frame lowest;
  Frame highest;
};

/// Reads the lines once, in memory that does not grow with their number.
Exposure measure_exposure(hal::CubeReader& capture, pipeline::LineRange lines);

inline Exposure measure_exposure(hal::CubeReader& capture) {
  return measure_exposure(capture, {0, capture.header().lines});
}

}  // namespace swathe::ground
