#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/manifold/isomap.hpp"
#include "kernels/manifold/landmarks.hpp"
#include "kernels/manifold/mds.hpp"
#include "kernels/manifold/shapes.hpp"
#include "kernels/manifold/shortest_paths.hpp"

namespace swathe::kernels {
namespace {

/// The landmarks' leading axes are not quite those of all the anchors. So the anchors are placed in
/// this many more dimensions than were asked for, and their own principal axes are kept.
constexpr std::size_t kSpareDimensions = 16;

/// Leaves room to square a geodesic in float, and to add the step from a pixel to its anchor.
constexpr double kLargestMeanSquare = 1e35;

std::vector<float> column_mean_squares(MatrixView<const float> geodesics) {
  std::vector<double> sums(geodesics.cols);
  for (std::size_t r = 0; r < geodesics.rows; ++r) {
    const float* row = geodesics.row(r);
    for (std::size_t c = 0; c < geodesics.cols; ++c) sums[c] += double{row[c]} * row[c];
  }
  for (double& sum : sums) {
    sum /= static_cast<double>(geodesics.rows);
    require(sum <= kLargestMeanSquare,
            "paths through the neighbour graph are too long to square, beyond 3e17; scale the "
            "values down");
  }
  return {sums.begin(), sums.end()};
}

Matrix<double> pseudo_inverse(const EigenPairs& scaling) {
  Matrix<double> inverse = scaling.vectors;
  for (std::size_t r = 0; r < inverse.rows(); ++r) {
    for (std::size_t d = 0; d < inverse.cols(); ++d) inverse(r, d) /= std::sqrt(scaling.values[d]);
  }
  return inverse;
}

/// Projects each anchor as a pixel whose one neighbour is itself. `geodesics` is in the executor's
/// memory.
Matrix<float> place_anchors(Executor& exec, MatrixView<const float> geodesics,
                            std::span<const float> means, MatrixView<const float> inverse) {
  std::vector<std::int32_t> selves(geodesics.rows);
  std::iota(selves.begin(), selves.end(), 0);
  const auto indices = exec.allocate<std::int32_t>(geodesics.rows);
  const auto distances = exec.allocate<float>(geodesics.rows);
  exec.copy(std::span(selves), indices.data());
  exec.zero(distances.flat());
  const auto shared_means = exec.share(means);
  const auto shared_inverse = exec.share(inverse);
  const auto coordinates = exec.allocate<float>(geodesics.rows, inverse.cols);
  project_isomap(exec, {geodesics, shared_means.flat(), shared_inverse.view()},
                 {indices.view(), distances.view()}, coordinates.view());
  return exec.download(coordinates.view());
}

void warn_if_flat(const Executor& exec, std::size_t filled, std::size_t dimensions) {
  if (filled >= dimensions) return;
  exec.warn(join_text("the pixels fill only ", filled, " of the ", dimensions,
                      " dimensions asked for; the others are zero"));
}

}  // namespace

IsomapModel fit_landmark_isomap(Executor& exec, MatrixView<const float> anchors,
                                const LandmarkIsomapOptions& options) {
  require_dimensions(options.dimensions);
  require(options.landmarks >= 2 * options.dimensions, "the number of landmarks is ",
          options.landmarks, "; ", options.dimensions, " dimensions need at least ",
          2 * options.dimensions);
  const Graph graph = neighbor_graph(exec, anchors, options.neighbors);
  const std::vector<std::int32_t> landmarks =
      choose_landmarks(HostGraph(exec, graph.view()).view(), options.landmarks, options.seed);
  const Buffer<float> geodesics = shortest_paths(exec, graph.view(), landmarks);

  IsomapModel model;
  model.geodesics = exec.download(geodesics.view());
  model.mean_squared_geodesic = column_mean_squares(model.geodesics);
  const std::size_t wide = std::min(options.dimensions + kSpareDimensions, options.landmarks / 2);
  Matrix<double> inverse =
      pseudo_inverse(classical_mds(take_rows(model.geodesics, landmarks), wide));
  warn_if_flat(exec, inverse.cols(), options.dimensions);
  const auto place = [&](const Matrix<float>& weights) {
    return place_anchors(exec, geodesics.view(), model.mean_squared_geodesic, weights);
  };
  if (inverse.cols() > 0) {
    // These have mean zero, because the mean squared geodesics are taken over the anchors.
    const auto spread = leading_columns<double>(
        place(leading_columns<float>(inverse, inverse.cols())), inverse.cols());
    inverse = product(inverse, symmetric_eigen(transposed_product(spread, spread)).vectors);
    fix_signs(inverse.view());
  }
  model.pseudo_inverse = leading_columns<float>(inverse, options.dimensions);
  model.coordinates = place(model.pseudo_inverse);
  return model;
}

}  // namespace swathe::kernels
