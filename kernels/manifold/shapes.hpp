#pragma once

#include <cstddef>

#include "kernels/core/require.hpp"
#include "kernels/neighbors/knn.hpp"

/// Checks that every graph method makes.
namespace swathe::kernels {

/// The iterative solvers hold several vectors, and take time quadratic, in the dimensions.
inline constexpr std::size_t kMostDimensions = 256;

inline void require_dimensions(std::size_t dimensions) {
  require(dimensions >= 1 && dimensions <= kMostDimensions, "the number of dimensions is ",
          dimensions, "; it must be from 1 to ", kMostDimensions);
}

inline void require_projection_shape(NeighborsView nearest, std::size_t dimensions,
                                     MatrixView<const float> coordinates) {
  const auto [indices, distances] = nearest;
  require(indices.cols >= 1, "a pixel needs at least 1 neighbour to be projected");
  require(distances.rows == indices.rows && distances.cols == indices.cols, "there are ",
          indices.rows, " x ", indices.cols, " neighbours, but ", distances.rows, " x ",
          distances.cols, " distances");
  require(coordinates.rows == indices.rows && coordinates.cols == dimensions, "the output is ",
          coordinates.rows, " x ", coordinates.cols, "; it must be ", indices.rows, " x ",
          dimensions);
}

}  // namespace swathe::kernels
