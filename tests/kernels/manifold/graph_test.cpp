#include "kernels/manifold/graph.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include "kernels/manifold/distinct.hpp"
#include "kernels/manifold/landmarks.hpp"
#include "kernels/manifold/shortest_paths.hpp"
#include "tests/kernels/manifold/surfaces.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

std::vector<float> naive_dijkstra(const HostGraph& graph, std::int32_t source) {
  std::vector<float> paths(graph.view().nodes(), kInfinity);
  paths[source] = 0;
  for (std::set<std::pair<float, std::int32_t>> open{{0, source}}; !open.empty();) {
    const auto [path, node] = open.extract(open.begin()).value();
    for (std::int32_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
      const std::int32_t target = graph.targets[edge];
      if (path + graph.lengths[edge] >= paths[target]) continue;
      paths[target] = path + graph.lengths[edge];
      open.emplace(paths[target], target);
    }
  }
  return paths;
}

void expect_dijkstras_paths(Executor& exec, const Graph& graph, std::size_t source_count) {
  const HostGraph host(exec, graph.view());
  std::vector<std::int32_t> sources(source_count);
  for (std::size_t i = 0; i < source_count; ++i) {
    sources[i] = static_cast<std::int32_t>(i * 7 % host.view().nodes());
  }
  const Matrix<float> paths = exec.download(shortest_paths(exec, graph.view(), sources).view());
  for (std::size_t i = 0; i < source_count; ++i) {
    const std::vector<float> expected = naive_dijkstra(host, sources[i]);
    for (std::size_t node = 0; node < expected.size(); ++node) {
      ASSERT_EQ(paths(node, i), expected[node]) << "node " << node << ", source " << i;
    }
  }
}

SWATHE_BACKEND_SUITE(NeighborGraph);

TEST_P(NeighborGraph, has_an_edge_where_either_end_chose_the_other) {
  const Matrix<float> points = test::whole_samples(211, 3, 1, 7);
  const Neighbors nearest = nearest_neighbors(exec(), points, 9);
  std::vector<std::map<std::int32_t, float>> expected(points.rows());
  for (std::int32_t a = 0; a < 211; ++a) {
    for (std::size_t rank = 0; rank < 9; ++rank) {
      const std::int32_t b = nearest.indices(a, rank);
      expected[a][b] = expected[b][a] = std::sqrt(nearest.squared_distances(a, rank));
    }
  }
  const HostGraph graph(exec(), neighbor_graph(exec(), points, 9).view());
  std::int32_t edge = 0;
  for (std::size_t node = 0; node < points.rows(); ++node) {
    ASSERT_EQ(graph.offsets[node], edge);
    for (const auto& [target, length] : expected[node]) {
      ASSERT_EQ(graph.targets.at(edge), target);
      ASSERT_EQ(graph.lengths.at(edge++), length);
    }
  }
  EXPECT_EQ(graph.offsets.back(), edge);
  EXPECT_TRUE(warnings().empty());
}

TEST_P(NeighborGraph, joins_its_pieces_with_a_warning) {
  const HostGraph graph(exec(), neighbor_graph(exec(), test::far_clusters(90, 3, 2), 8).view());
  EXPECT_LT(std::ranges::max(naive_dijkstra(graph, 0)), 210);
  EXPECT_EQ(std::ranges::count_if(graph.lengths, [](float length) { return length > 50; }), 4);
  ASSERT_EQ(warnings().size(), 1);
  EXPECT_NE(warnings()[0].find("3 pieces"), std::string::npos);
}

TEST_P(NeighborGraph, refuses_neighbours_that_the_points_cannot_give) {
  const Matrix<float> points = test::random_samples(12, 2, 3);
  EXPECT_TRUE(test::refuses([&] { neighbor_graph(exec(), points, 12); }, {"neighbours is 12"}));
  EXPECT_TRUE(test::refuses([&] { neighbor_graph(exec(), points, 0); }, {"neighbours is 0"}));
}

SWATHE_BACKEND_SUITE(ShortestPaths);

TEST_P(ShortestPaths, equal_dijkstras_to_the_bit) {
  expect_dijkstras_paths(exec(), neighbor_graph(exec(), test::random_samples(2, 3, 1), 1), 1);
  expect_dijkstras_paths(exec(), neighbor_graph(exec(), test::random_samples(301, 5, 2), 4), 290);
  expect_dijkstras_paths(exec(), neighbor_graph(exec(), test::random_samples(97, 9, 3), 40), 33);
}

TEST_P(ShortestPaths, cross_duplicates_and_long_chains) {
  expect_dijkstras_paths(exec(), neighbor_graph(exec(), test::whole_samples(150, 2, 4, 4), 3), 40);
  expect_dijkstras_paths(exec(), neighbor_graph(exec(), test::random_samples(500, 1, 5), 2), 5);
}

TEST_P(ShortestPaths, are_infinite_between_pieces) {
  const std::vector<Edge> edges{{0, 2, 4}, {1, 3, 9}};
  expect_dijkstras_paths(exec(), graph_of_edges(exec(), 5, edges), 5);
  expect_dijkstras_paths(exec(), graph_of_edges(exec(), 2, {}), 2);
}

TEST(Landmarks, reach_every_cluster_and_follow_the_seed) {
  Executor exec({.backend = Backend::cpu});
  const HostGraph graph(exec, neighbor_graph(exec, test::far_clusters(200, 5, 1), 6).view());
  const std::vector<std::int32_t> landmarks = choose_landmarks(graph.view(), 6, 7);
  std::set<std::int32_t> clusters;
  for (const std::int32_t landmark : landmarks) clusters.insert(landmark % 5);
  EXPECT_EQ(clusters.size(), 5);
  EXPECT_EQ(choose_landmarks(graph.view(), 6, 7), landmarks);
  EXPECT_NE(choose_landmarks(graph.view(), 6, 8), landmarks);
}

TEST(Landmarks, are_never_duplicates) {
  Executor exec({.backend = Backend::cpu});
  const Matrix<float> points = test::whole_samples(200, 2, 1, 3);
  const HostGraph graph(exec, neighbor_graph(exec, points, 4).view());
  const Matrix<float> landmarks = take_rows(points, choose_landmarks(graph.view(), 50, 1));
  EXPECT_EQ(landmarks.rows(), 9);
  EXPECT_EQ(distinct_rows(landmarks).size(), 9);
}

TEST(DistinctRows, are_the_first_of_each_kind) {
  Matrix<float> rows = test::whole_samples(300, 3, 1, 5);
  for (std::size_t r = 0; r < rows.rows(); r += 2) {
    if (rows(r, 0) == 0) rows(r, 0) = -0.0F;
  }
  std::set<std::vector<float>> seen;
  std::vector<std::int32_t> expected;
  for (std::int32_t r = 0; r < 300; ++r) {
    if (seen.emplace(rows.row(r), rows.row(r) + 3).second) expected.push_back(r);
  }
  EXPECT_EQ(distinct_rows(rows), expected);
  EXPECT_TRUE(distinct_rows({}).empty());
}

}  // namespace
}  // namespace swathe::kernels
