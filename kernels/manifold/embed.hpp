#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/core/executor.hpp"
#include "kernels/manifold/laplacian.hpp"

namespace swathe::kernels {

/// The iterative eigensolver takes time quadratic in the dimensions.
inline constexpr std::size_t kMostDimensions = 256;
/// Scaling the landmarks takes time cubic in their number: minutes, at this many.
inline constexpr std::size_t kMostLandmarks = 4096;

enum class GraphMethod { isomap, landmark_isomap, lle, laplacian };

struct EmbedOptions {
  GraphMethod method = GraphMethod::landmark_isomap;
  std::size_t neighbors = 12;
  std::size_t dimensions = 3;
  std::size_t landmarks = 256;                ///< Landmark Isomap only.
  std::uint64_t seed = 1;                     ///< Landmark Isomap only.
  EdgeWeights weights = EdgeWeights::binary;  ///< Laplacian eigenmaps only.
  float heat_width = 0;                       ///< Laplacian eigenmaps only; 0: from the data.
};

/// About the most memory that `embed` holds for points of this shape, the points included. LLE's
/// sparse factor depends on the data, and is checked again once its size is known.
double embed_bytes(std::size_t points, std::size_t features, const EmbedOptions& options);

/// Refuses what `embed` would refuse from the shape alone, so that a cube need not be read first.
void require_embeddable(const Executor& exec, std::size_t points, std::size_t features,
                        const EmbedOptions& options);

/// Job: a row of coordinates for each point. Values must be usable (see is_usable).
Matrix<float> embed(Executor& exec, MatrixView<const float> points, const EmbedOptions& options);

}  // namespace swathe::kernels
