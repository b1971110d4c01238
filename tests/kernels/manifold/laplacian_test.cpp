#include "kernels/manifold/laplacian.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/algebra/dense.hpp"
#include "kernels/manifold/graph.hpp"
#include "tests/kernels/manifold/surfaces.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

double naive_weight(double squared_length, double width) {
  return width == 0 ? 1 : std::exp(-squared_length / width);
}

Matrix<float> projected(Executor& exec, const LaplacianModel& model,
                        const test::NearestAnchors& near) {
  const auto coordinates = exec.share(model.coordinates.view());
  const auto eigenvalues = exec.share(std::span(model.eigenvalues));
  const auto out = exec.allocate<float>(near.view().indices.rows, eigenvalues.size());
  exec.scratch().seal(0);
  project_laplacian(exec, {coordinates.view(), eigenvalues.flat(), model.heat_width}, near.view(),
                    out.view());
  exec.scratch().unseal();
  return exec.download(out.view());
}

LaplacianModel naive_fit(const HostGraph& graph, std::size_t dimensions, float width) {
  const std::size_t nodes = graph.view().nodes();
  Matrix<double> affinity(nodes, nodes);
  std::vector<double> degrees(nodes);
  double volume = 0;
  for (std::size_t a = 0; a < nodes; ++a) {
    for (std::int32_t edge = graph.offsets[a]; edge < graph.offsets[a + 1]; ++edge) {
      degrees[a] += affinity(a, graph.targets[edge]) =
          naive_weight(std::pow(graph.lengths[edge], 2), width);
    }
    volume += degrees[a];
  }
  for (std::size_t a = 0; a < nodes; ++a) {
    for (std::size_t b = 0; b < nodes; ++b) affinity(a, b) /= std::sqrt(degrees[a] * degrees[b]);
  }
  EigenPairs pairs = symmetric_eigen(affinity);
  fix_signs(pairs.vectors.view());
  LaplacianModel model{Matrix<float>(nodes, dimensions), {}, width};
  for (std::size_t d = 0; d < dimensions; ++d) {
    model.eigenvalues.push_back(static_cast<float>(1 - pairs.values[d + 1]));
    for (std::size_t a = 0; a < nodes; ++a) {
      model.coordinates(a, d) =
          static_cast<float>(pairs.vectors(a, d + 1) * std::sqrt(volume / degrees[a]));
    }
  }
  return model;
}

Matrix<float> naive_projection(const LaplacianModel& model, const Neighbors& nearest) {
  Matrix<float> out(nearest.indices.rows(), model.eigenvalues.size());
  for (std::size_t p = 0; p < out.rows(); ++p) {
    for (std::size_t d = 0; d < out.cols(); ++d) {
      double sum = 0;
      double degree = 0;
      for (std::size_t rank = 0; rank < nearest.indices.cols(); ++rank) {
        const double weight = naive_weight(nearest.squared_distances(p, rank), model.heat_width);
        sum += weight * model.coordinates(nearest.indices(p, rank), d);
        degree += weight;
      }
      out(p, d) = static_cast<float>(sum / degree / (1 - model.eigenvalues[d]));
    }
  }
  return out;
}

SWATHE_BACKEND_SUITE(Laplacian);

TEST_P(Laplacian, equals_a_dense_solution_with_either_weighting) {
  const Matrix<float> points = test::random_samples(151, 4, 1);
  const HostGraph graph(exec(), neighbor_graph(exec(), points, 7).view());
  for (const EdgeWeights weights : {EdgeWeights::binary, EdgeWeights::heat}) {
    const LaplacianModel model = fit_laplacian(exec(), points, {7, 5, weights});
    EXPECT_EQ(model.heat_width > 0, weights == EdgeWeights::heat);
    const LaplacianModel expected = naive_fit(graph, 5, model.heat_width);
    EXPECT_TRUE(test::close_to(model.coordinates, expected.coordinates, 1e-3));
    EXPECT_NEAR(model.eigenvalues[4], expected.eigenvalues[4], 1e-6);
  }
  EXPECT_TRUE(warnings().empty());
}

TEST_P(Laplacian, projection_equals_a_naive_one_and_is_the_same_on_any_back_end) {
  Executor other({.backend = Backend::cpu, .threads = 3});
  const Matrix<float> anchors = test::random_samples(200, 5, 1);
  const Matrix<float> pixels = test::random_samples(1100, 5, 2);
  for (const LaplacianOptions& options :
       {LaplacianOptions{12, 16}, {5, 21, EdgeWeights::heat}, {9, 4, EdgeWeights::heat, 0.05F}}) {
    const LaplacianModel model = fit_laplacian(exec(), anchors, options);
    const test::NearestAnchors near(exec(), anchors, pixels, options.neighbors);
    const Matrix<float> actual = projected(exec(), model, near);
    EXPECT_TRUE(test::close_to(actual, naive_projection(model, near.host()), 1e-5));
    EXPECT_TRUE(test::close_to(
        actual, projected(other, model, {other, anchors, pixels, options.neighbors}), 0));
  }
}

TEST_P(Laplacian, heat_weights_that_underflow_give_numbers_and_a_warning) {
  Matrix<float> points = test::random_samples(200, 3, 1);
  points(17, 0) = 1e6;
  for (const float width : {1e-38F, 0.002F, 1.0F}) {
    const LaplacianModel model = fit_laplacian(exec(), points, {12, 3, EdgeWeights::heat, width});
    EXPECT_TRUE(std::ranges::all_of(model.coordinates.flat(), is_usable));
    const test::NearestAnchors far(exec(), points, test::random_samples(9, 3, 2, 1e15F), 12);
    EXPECT_TRUE(std::ranges::all_of(projected(exec(), model, far).flat(), is_usable));
  }
  ASSERT_EQ(warnings().size(), 3);
  EXPECT_NE(warnings()[2].find("that 12 of"), std::string::npos);
}

}  // namespace
}  // namespace swathe::kernels
