#include "kernels/manifold/laplacian.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "kernels/algebra/lobpcg.hpp"
#include "kernels/manifold/embed.hpp"
#include "kernels/manifold/laplacian_backends.hpp"
#include "kernels/manifold/shapes.hpp"

namespace swathe::kernels {
namespace {

/// The normalised Laplacian's eigenvalues lie from 0 to 2.
constexpr double kHighestEigenvalue = 2;
constexpr double kResolution = 1e-12;

/// The mean squared length of an edge, unless that would all but cut off the outliers. They would
/// then take the lowest eigenvectors for themselves.
float natural_heat_width(const std::vector<float>& lengths) {
  constexpr double kLongestEdgeInWidths = 4;
  const auto square = [](double length) { return length * length; };
  const double mean =
      std::transform_reduce(lengths.begin(), lengths.end(), 0.0, std::plus(), square) /
      static_cast<double>(lengths.size());
  const double width = std::max(mean, square(std::ranges::max(lengths)) / kLongestEdgeInWidths);
  return std::max(static_cast<float>(width), std::numeric_limits<float>::min());
}

float settle_heat_width(Executor& exec, GraphView graph, const LaplacianOptions& options) {
  if (options.weights == EdgeWeights::binary) return 0;
  const std::vector<float> lengths = exec.download(graph.lengths);
  if (options.heat_width == 0) return natural_heat_width(lengths);
  const auto vanishing = std::ranges::count_if(lengths, [&](float length) {
    return length * length > kLongestHeatEdge * options.heat_width;
  });
  if (vanishing > 0) {
    exec.warn(join_text("the heat width is so small that ", vanishing / 2, " of ",
                        lengths.size() / 2, " edges would weigh nothing; they weigh exp(-20)"));
  }
  return options.heat_width;
}

/// The normalised Laplacian, I - affinity, and an approximation to its inverse.
class Laplacian {
 public:
  Laplacian(Executor& exec, GraphView graph, float heat_width)
      : exec_(exec),
        root_degrees_(exec.allocate<double>(graph.nodes())),
        weights_(exec.allocate<double>(graph.targets.size())),
        affinity_{graph, heat_width, root_degrees_.flat(), weights_.flat()} {
    dispatch(exec, [&](auto backend) { weigh(backend, exec, affinity_); });
  }

  std::vector<double> root_degrees() const { return exec_.download(root_degrees_.flat()); }

  void apply(ConstVectors in, Vectors out) const {
    run({.in = in, .source = in, .out = out, .spread = -1, .own = 1});
  }

  /// Chebyshev iteration. It needs only sparse products, which suit a GPU, and each takes the
  /// place of a far dearer step of the eigensolver. The lower the eigenvalues that are wanted, the
  /// more steps it takes to tell them from the rest.
  void invert_roughly(ConstVectors source, Vectors out, double level) {
    const double steps = std::clamp(1 / std::sqrt(std::max(level, kResolution)), 4.0, 256.0);
    const double lowest = 2 / (steps * steps);
    const double centre = (kHighestEigenvalue + lowest) / 2;
    const double radius = (kHighestEigenvalue - lowest) / 2;
    if (spare_.size() < out.size()) spare_ = exec_.allocate<double>(out.size());

    // An even number of swaps leaves the last iterate in `out`.
    Vectors current = out;
    Vectors previous{spare_.data(), out.rows, out.cols};
    run({.in = source, .source = source, .out = current, .feed = 1 / centre});
    double ratio = radius / centre;
    for (int step = 0; step < 2 * static_cast<int>(steps / 2); ++step) {
      const double next_ratio = 1 / (2 * centre / radius - ratio);
      const double momentum = next_ratio * ratio;
      const double rate = 2 * next_ratio / radius;
      run({current, source, previous, rate, 1 + momentum - rate, rate, step == 0 ? 0 : -momentum});
      std::swap(current, previous);
      ratio = next_ratio;
    }
  }

 private:
  void run(const Diffusion& step) const {
    dispatch(exec_, [&](auto backend) { diffuse(backend, exec_, affinity_, step); });
  }

  Executor& exec_;
  Buffer<double> root_degrees_;
  Buffer<double> weights_;
  Affinity affinity_;
  Buffer<double> spare_;
};

}  // namespace

LaplacianModel fit_laplacian(Executor& exec, MatrixView<const float> anchors,
                             const LaplacianOptions& options) {
  require_embeddable(exec, anchors.rows, anchors.cols,
                     {.method = GraphMethod::laplacian,
                      .neighbors = options.neighbors,
                      .dimensions = options.dimensions,
                      .heat_width = options.heat_width});
  const Graph graph = neighbor_graph(exec, anchors, options.neighbors);
  const float heat_width = settle_heat_width(exec, graph.view(), options);
  Laplacian laplacian(exec, graph.view(), heat_width);
  const EigenProblem problem{
      .task = "the Laplacian's eigenvectors",
      .excluded = laplacian.root_degrees(),
      .apply = [&](ConstVectors in, Vectors out) { laplacian.apply(in, out); },
      .precondition = [&](ConstVectors in, Vectors out,
                          double level) { laplacian.invert_roughly(in, out, level); },
      .resolution = kResolution};
  EigenPairs pairs = lowest_eigenpairs(exec, problem, options.dimensions);

  // Dividing by the root of the degree gives the solutions of (D - W) y = lambda D y.
  const std::vector<double>& roots = problem.excluded;
  const double norm = std::sqrt(std::inner_product(roots.begin(), roots.end(), roots.begin(), 0.0));
  for (std::size_t node = 0; node < anchors.rows; ++node) {
    for (double& value : pairs.vectors.view().slice(node, 1).flat()) value *= norm / roots[node];
  }
  return {leading_columns<float>(pairs.vectors, options.dimensions),
          {pairs.values.begin(), pairs.values.end()},
          heat_width};
}

void project_laplacian(Executor& exec, LaplacianView model, NeighborsView nearest,
                       MatrixView<float> coordinates) {
  require(model.eigenvalues.size() == model.coordinates.cols, "a Laplacian model of ",
          model.coordinates.cols, " dimensions has ", model.eigenvalues.size(), " eigenvalues");
  require(model.heat_width >= 0, "a Laplacian model's heat width must be at least 0");
  require_projection_shape(nearest, model.coordinates.cols, coordinates);
  dispatch(exec, [&](auto backend) { extend(backend, exec, model, nearest, coordinates); });
}

}  // namespace swathe::kernels
