#include "kernels/neighbors/spanning_tree.hpp"

#include <algorithm>

#include "kernels/core/disjoint_sets.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

/// The lengths that Kruskal's method adds. Every minimum spanning tree has the same ones.
std::vector<float> kruskal_lengths(const Matrix<float>& points, std::span<const Edge> existing) {
  std::vector<Edge> all;
  for (std::int32_t b = 0; b < static_cast<std::int32_t>(points.rows()); ++b) {
    for (std::int32_t a = 0; a < b; ++a) {
      const double length = test::squared_distance(points.row(a), points.row(b), points.cols());
      all.push_back({a, b, static_cast<float>(length)});
    }
  }
  std::ranges::sort(all, {}, &Edge::squared_length);
  DisjointSets sets(points.rows());
  for (const Edge& edge : existing) sets.join(edge.from, edge.to);
  std::vector<float> lengths;
  for (const Edge& edge : all) {
    if (sets.join(edge.from, edge.to)) lengths.push_back(edge.squared_length);
  }
  return lengths;
}

void expect_minimal(Executor& exec, const Matrix<float>& points,
                    std::span<const Edge> existing = {}) {
  DisjointSets sets(points.rows());
  for (const Edge& edge : existing) sets.join(edge.from, edge.to);
  std::vector<float> lengths;
  for (const Edge& edge : spanning_edges(exec, points, existing)) {
    EXPECT_TRUE(sets.join(edge.from, edge.to));
    EXPECT_EQ(edge.squared_length,
              test::squared_distance(points.row(edge.from), points.row(edge.to), points.cols()));
    lengths.push_back(edge.squared_length);
  }
  std::ranges::sort(lengths);
  EXPECT_EQ(lengths, kruskal_lengths(points, existing));
}

SWATHE_BACKEND_SUITE(SpanningTree);

TEST_P(SpanningTree, is_as_short_as_kruskals_with_duplicates_and_ties) {
  for (const std::size_t count : {1U, 2U, 17U, 301U}) {
    for (const std::size_t features : {1U, 5U, 41U}) {
      for (const float range : {1.0F, 4.0F, 300.0F}) {
        expect_minimal(exec(), test::whole_samples(count, features, count, range));
      }
    }
  }
}

TEST_P(SpanningTree, joins_clusters_larger_than_a_neighbour_list) {
  auto points = test::whole_samples(240, 3, 1, 10);
  for (std::size_t p = 0; p < points.rows(); ++p)
    points(p, p % 3) += static_cast<float>(p % 6 * 200);
  expect_minimal(exec(), points);
}

TEST_P(SpanningTree, adds_only_what_existing_edges_leave_apart) {
  std::vector<Edge> existing;
  for (std::int32_t p = 5; p < 100; ++p) existing.push_back({p - 5, p, 0});
  expect_minimal(exec(), test::whole_samples(100, 4, 2, 100), existing);
}

}  // namespace
}  // namespace swathe::kernels
