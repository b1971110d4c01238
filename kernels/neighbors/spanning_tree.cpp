// Borůvka's method: in each round every piece takes its shortest edge to another. Each point
// remembers a few foreign neighbours, so after the first search only few need another.

#include "kernels/neighbors/spanning_tree.hpp"

#include <algorithm>
#include <limits>

#include "kernels/core/disjoint_sets.hpp"
#include "kernels/core/require.hpp"
#include "kernels/neighbors/knn.hpp"

namespace swathe::kernels {
namespace {

constexpr std::size_t kRememberedNeighbors = 16;
constexpr std::size_t kQueriesPerSearch = 16384;
constexpr Edge kNoEdge{0, 0, std::numeric_limits<float>::infinity()};

class Forest {
 public:
  Forest(Executor& exec, MatrixView<const float> points, DisjointSets sets)
      : exec_(exec),
        points_(points),
        shared_points_(exec.share(points)),
        sets_(std::move(sets)),
        pieces_(points.rows),
        k_(std::min(kRememberedNeighbors, points.rows - 1)),
        // A point starts as its own neighbour, which reads as a list that has run out.
        known_{Matrix<std::int32_t>(points.rows, k_), Matrix<float>(points.rows, k_)} {
    for (std::size_t p = 0; p < points.rows; ++p) std::fill_n(known_.indices.row(p), k_, p);
  }

  std::vector<Edge> grow() {
    std::vector<Edge> edges;
    const auto wanted = static_cast<double>(sets_.sets() - 1);
    while (sets_.sets() > 1) {
      for (const Edge& edge : shortest_edges()) {
        if (sets_.join(edge.from, edge.to)) edges.push_back(edge);
      }
      exec_.report_progress("growing the spanning tree",
                            static_cast<double>(edges.size()) / wanted);
    }
    return edges;
  }

 private:
  /// The shortest edge out of each piece. The largest piece sits the round out: its search would
  /// cost the most, and the others reach it anyway.
  std::vector<Edge> shortest_edges() {
    const std::int32_t largest = name_pieces();
    std::vector<Edge> shortest(points_.rows, kNoEdge);
    std::vector<std::int32_t> unsure;
    for (std::int32_t p = 0; p < std::ssize(pieces_); ++p) {
      if (pieces_[p] != largest && !offer_known_edge(p, shortest)) unsure.push_back(p);
    }
    std::erase_if(unsure, [&](std::int32_t p) {
      return known_.squared_distances(p, k_ - 1) >= shortest[pieces_[p]].squared_length;
    });
    for (std::size_t first = 0; first < unsure.size(); first += kQueriesPerSearch) {
      search(std::span(unsure).subspan(first, std::min(kQueriesPerSearch, unsure.size() - first)));
    }
    for (const std::int32_t p : unsure) offer_known_edge(p, shortest);
    std::erase(shortest, kNoEdge);
    return shortest;
  }

  /// Notes each point's piece, and returns the largest.
  std::int32_t name_pieces() {
    std::vector<std::int32_t> sizes(points_.rows);
    for (std::int32_t p = 0; p < std::ssize(pieces_); ++p) {
      pieces_[p] = sets_.find(p);
      ++sizes[pieces_[p]];
    }
    return static_cast<std::int32_t>(std::ranges::max_element(sizes) - sizes.begin());
  }

  /// False if every neighbour that the point remembers has joined its piece.
  bool offer_known_edge(std::int32_t p, std::vector<Edge>& shortest) const {
    for (std::size_t place = 0; place < k_; ++place) {
      const std::int32_t other = known_.indices(p, place);
      if (other == kNoNeighbor || pieces_[other] == pieces_[p]) continue;
      const Edge edge{std::min(p, other), std::max(p, other), known_.squared_distances(p, place)};
      Edge& best = shortest[pieces_[p]];
      if (edge.squared_length < best.squared_length) best = edge;
      return true;
    }
    return false;
  }

  void search(std::span<const std::int32_t> points) {
    std::vector<std::int32_t> own_pieces;
    own_pieces.reserve(points.size());
    for (const std::int32_t p : points) own_pieces.push_back(pieces_[p]);
    // The points ascend. In the first and largest round they leave no gap, and need no copy.
    const bool is_run = points.back() - points.front() + 1 == std::ssize(points);
    const Matrix<float> rows = is_run ? Matrix<float>() : take_rows(points_, points);
    const auto copied = exec_.share(rows.view());
    const auto queries =
        is_run ? shared_points_.view().slice(points.front(), points.size()) : copied.view();
    const auto query_groups = exec_.share(std::span(own_pieces));
    const auto reference_groups = exec_.share(std::span(pieces_));
    const auto indices = exec_.allocate<std::int32_t>(points.size(), k_);
    const auto distances = exec_.allocate<float>(points.size(), k_);
    find_neighbors(exec_, shared_points_.view(), queries, {indices.view(), distances.view()},
                   {reference_groups.flat(), query_groups.flat()});
    const Neighbors found{exec_.download(indices.view()), exec_.download(distances.view())};
    for (std::size_t i = 0; i < points.size(); ++i) {
      std::copy_n(found.indices.row(i), k_, known_.indices.row(points[i]));
      std::copy_n(found.squared_distances.row(i), k_, known_.squared_distances.row(points[i]));
    }
  }

  Executor& exec_;
  MatrixView<const float> points_;
  Buffer<const float> shared_points_;
  DisjointSets sets_;
  std::vector<std::int32_t> pieces_;
  std::size_t k_;
  Neighbors known_;
};

}  // namespace

std::vector<Edge> spanning_edges(Executor& exec, MatrixView<const float> points,
                                 std::span<const Edge> existing) {
  require_usable(exec, points);
  DisjointSets sets(points.rows);
  for (const Edge& edge : existing) {
    require(std::min(edge.from, edge.to) >= 0 &&
                static_cast<std::size_t>(std::max(edge.from, edge.to)) < points.rows,
            "an edge joins points ", edge.from, " and ", edge.to, ", but there are ", points.rows);
    sets.join(edge.from, edge.to);
  }
  if (sets.sets() == 1) return {};
  const KnnShape search{points.rows, std::min(points.rows, kQueriesPerSearch), points.cols,
                        kRememberedNeighbors};
  exec.require_memory(static_cast<double>(knn_scratch_bytes(exec, search) + 4 * points.size() +
                                          (8 * kRememberedNeighbors + 40) * points.rows),
                      join_text("the spanning tree of ", points.rows, " samples"),
                      "use fewer samples");
  return Forest(exec, points, std::move(sets)).grow();
}

}  // namespace swathe::kernels
