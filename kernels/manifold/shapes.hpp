#pragma once

#include <cstddef>

#include "kernels/core/require.hpp"
#include "kernels/neighbors/knn.hpp"

namespace swathe::kernels {

/// The checks that every method's projection makes.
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
