// Queries that are near each other go through as a panel, one to a SIMD lane. The panel walks the
// references' tree and multiplies itself by each pack of references that could hold a neighbour.
// The products bound each k-th distance from above, which prunes the walk, and only the few packs
// under that bound are measured by direct differences.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "kernels/core/parallel.hpp"
#include "kernels/neighbors/knn_backends.hpp"
#include "kernels/neighbors/panel.hpp"
#include "kernels/neighbors/ranking.hpp"
#include "kernels/neighbors/reference_tree.hpp"

namespace swathe::kernels {
namespace {

// 3 x 4 sums and their operands fill the 16 registers of AVX2.
constexpr std::size_t kReferencesAtOnce = 4;
constexpr std::size_t kAxes = ReferenceTree::kAxes;

/// References share buckets, so that few values need sorting. With four buckets for each
/// neighbour, the nearest seldom fall into the same one.
std::size_t bucket_count(KnnShape shape) {
  return round_up(std::min(shape.references, 4 * shape.k), kPack);
}

struct Workspace {
  ReferenceTree tree;
  std::size_t packs;
  // The references in the tree's order, with the last pack padded:
  MatrixView<float> scaled;    // -2 (reference - centre).
  MatrixView<float> norms;     // Lowered; infinite for the padding.
  MatrixView<Floats> columns;  // As they are: a row a pack, a lane a reference.
  MatrixView<std::int32_t> indices;
  MatrixView<std::int32_t> groups;
  MatrixView<float> floors;
  // A row for each thread:
  MatrixView<PanelRow> panel;
  MatrixView<PanelRow> buckets;
  MatrixView<PanelRow> minima;  // Of each pack that was scanned.
  MatrixView<std::uint32_t> scanned;
  MatrixView<std::uint32_t> shortlists;
  MatrixView<double> rankings;

  Workspace(BumpAllocator& allocator, KnnShape shape, std::size_t threads)
      : tree(allocator, shape.references, shape.queries, shape.features, kPack),
        packs(tree.leaves()),
        scaled(allocator.take<float>(packs * kPack, shape.features)),
        norms(allocator.take<float>(packs * kPack)),
        columns(allocator.take<Floats>(packs, shape.features)),
        indices(allocator.take<std::int32_t>(packs, kPack)),
        groups(allocator.take<std::int32_t>(packs, kPack)),
        floors(allocator.take<float>(packs, kPack)),
        panel(allocator.take<PanelRow>(threads, shape.features)),
        buckets(allocator.take<PanelRow>(threads, bucket_count(shape))),
        minima(allocator.take<PanelRow>(threads, packs)),
        // Padded, or the threads' lists would share a cache line.
        scanned(allocator.take<std::uint32_t>(threads, packs + 32)),
        shortlists(allocator.take<std::uint32_t>(threads, kPanel * packs)),
        rankings(allocator.take<double>(threads, Ranking::room_for(shape.k))) {}
};

void pack_references(const Executor& exec, const Search& search, const Workspace& work) {
  constexpr std::size_t kPacksPerItem = 64;
  const std::size_t count = search.references.rows;
  const std::size_t features = search.references.cols;
  const SearchRules& rules = search.rules;
  const ProductError error(features);
  const float* centre = work.tree.centre();
  parallel_for(exec, divide_up(work.packs, kPacksPerItem), [&](std::size_t item, std::size_t) {
    const std::size_t end = std::min(work.packs, (item + 1) * kPacksPerItem) * kPack;
    for (std::size_t r = item * kPacksPerItem * kPack; r < end; ++r) {
      const std::int32_t index = work.tree.reference_at(std::min(r, count - 1));
      const float* source = search.references.row(index);
      float norm = 0;
      for (std::size_t f = 0; f < features; ++f) {
        const float centred = source[f] - centre[f];
        norm += centred * centred;
        work.scaled(r, f) = -2 * centred;
        work.columns(r / kPack, f)[r % kPack] = source[f];
      }
      work.norms.data[r] = r < count ? error.lowered(norm) : kFar;
      work.indices.data[r] = r < count ? index : kNoNeighbor;
      work.groups.data[r] = rules.reference_groups.empty() ? 0 : rules.reference_groups[index];
      work.floors.data[r] = rules.floors.empty() ? 0 : rules.floors[index];
    }
  });
}

template <bool kFloors, bool kGroups>
class PanelSearch {
 public:
  PanelSearch(const Search& search, const Workspace& work, std::span<const std::int32_t> queries,
              std::size_t thread)
      : search_(search),
        shape_(search.shape()),
        work_(work),
        queries_(queries),
        thread_(thread),
        error_(shape_.features),
        panel_(work.panel.row(thread)),
        buckets_(work.buckets.slice(thread, 1).flat()),
        // Both steps should cost little beside the products that they can save.
        leaf_packs_(divide_up(512, kPack * shape_.features)),
        tighten_packs_(divide_up(32 * buckets_.size(), kPack * shape_.features)),
        next_tightening_(std::max(tighten_packs_, divide_up(shape_.k + 1, kPack))) {}

  void run() {
    load_queries();
    std::ranges::fill(buckets_, filled_row(kFar));
    walk(0, work_.packs);
    tighten();
    const auto lengths = shortlist();
    for (std::size_t q = 0; q < queries_.size(); ++q) rank(q, lengths[q]);
  }

 private:
  /// Lanes past the last query repeat it.
  void load_queries() {
    std::array<const float*, kPanel> rows{};
    for (std::size_t q = 0; q < kPanel; ++q) {
      const std::int32_t query = queries_[std::min(q, queries_.size() - 1)];
      rows[q] = search_.queries.row(query);
      simd::prefetch(rows[q], shape_.features);
      if (kGroups) groups_[q] = search_.rules.query_groups[query];
    }
    for (std::size_t v = 0; v < kVectors; ++v) {
      Floats norm{};
      std::array<Floats, kAxes> point{};
      for (std::size_t f = 0; f < shape_.features; ++f) {
        Floats values{};
        for (std::size_t i = 0; i < kLanes; ++i) values[i] = rows[v * kLanes + i][f];
        values -= work_.tree.centre()[f];
        panel_[f][v] = values;
        norm = simd::fma(values, values, norm);
        for (std::size_t a = 0; a < kAxes; ++a) {
          point[a] = simd::fma(values, simd::splat(work_.tree.axes(f)[a]), point[a]);
        }
      }
      norms_[v] = norm;
      for (std::size_t a = 0; a < kAxes; ++a) points_[a][v] = point[a];
    }
    for (std::size_t q = 0; q < kPanel; ++q) lane(lowered_, q) = error_.lowered(lane(norms_, q));
  }

  /// The squared distances to a box, over the tree's axes.
  PanelRow gaps_to(const ReferenceTree::Box& box) const {
    PanelRow gaps{};
    for (std::size_t a = 0; a < kAxes; ++a) {
      for (std::size_t v = 0; v < kVectors; ++v) {
        const Floats above = simd::max(points_[a][v], simd::splat(box.low[a]));
        const Floats gap = points_[a][v] - simd::min(above, simd::splat(box.high[a]));
        gaps[v] = simd::fma(gap, gap, gaps[v]);
      }
    }
    if (kFloors) lower_limit(gaps, box.floor);
    return gaps;
  }

  /// Scans what is in reach of the packs from `first` to `end`, the nearer half first.
  void walk(std::size_t first, std::size_t end) {
    if (end - first <= leaf_packs_) {
      for (std::size_t pack = first; pack < end; ++pack) scan(pack);
      if (scanned_ >= next_tightening_) tighten();
      return;
    }
    const std::array edges{first, ReferenceTree::middle(first, end), end};
    const auto& halves = work_.tree.split_at(edges[1]).halves;
    const std::array gaps{gaps_to(halves[0]), gaps_to(halves[1])};
    const std::size_t nearer =
        std::popcount(at_most(gaps[0], gaps[1])) < std::popcount(at_most(gaps[1], gaps[0])) ? 1 : 0;
    for (const std::size_t half : {nearer, 1 - nearer}) {
      if (at_most(gaps[half], reaches_) != 0) walk(edges[half], edges[half + 1]);
    }
  }

  void scan(std::size_t pack) {
    PanelRow least = filled_row(kFar);
    for (std::size_t r = 0; r < kPack; r += kReferencesAtOnce) {
      multiply(pack * kPack + r, &buckets_[next_bucket_ + r], least);
    }
    next_bucket_ = next_bucket_ + kPack == buckets_.size() ? 0 : next_bucket_ + kPack;
    // A pack beyond every bound is forgotten at once.
    work_.minima(thread_, kept_) = least;
    work_.scanned(thread_, kept_) = pack;
    kept_ += at_most(least, bounds_) != 0 ? 1 : 0;
    ++scanned_;
  }

  /// Lowers `least`, and a bucket for each, to the fast form of the distances to some references.
  [[gnu::always_inline]] void multiply(std::size_t first, PanelRow* buckets,
                                       PanelRow& least) const {
    const float* scaled = work_.scaled.row(first);
    const std::size_t features = shape_.features;
    Floats sums[kReferencesAtOnce][kVectors];
#pragma GCC unroll 4
    for (std::size_t r = 0; r < kReferencesAtOnce; ++r) {
      for (std::size_t v = 0; v < kVectors; ++v)
        sums[r][v] = lowered_[v] + work_.norms.data[first + r];
    }
    std::size_t f = 0;
    do {
#pragma GCC unroll 4
      for (std::size_t r = 0; r < kReferencesAtOnce; ++r) {
        const Floats value = simd::splat(scaled[r * features + f]);
        for (std::size_t v = 0; v < kVectors; ++v)
          sums[r][v] = simd::fma(panel_[f][v], value, sums[r][v]);
      }
    } while (++f < features);
#pragma GCC unroll 4
    for (std::size_t r = 0; r < kReferencesAtOnce; ++r) {
      for (std::size_t v = 0; v < kVectors; ++v) {
        Floats distance = sums[r][v];
        if constexpr (kFloors)
          distance = simd::max(distance, simd::splat(work_.floors.data[first + r]));
        if constexpr (kGroups) {
          const auto same = simd::load(&groups_[v * kLanes]) == work_.groups.data[first + r];
          distance = same ? simd::splat(kFar) : distance;
        }
        least[v] = simd::min(least[v], distance);
        buckets[r][v] = simd::min(buckets[r][v], distance);
      }
    }
  }

  /// Brings the bounds down to what the buckets show.
  void tighten() {
    next_tightening_ = scanned_ + std::max(tighten_packs_, scanned_ / 4);
    lower_to_kth(buckets_, shape_.k, kth_);
    // A projected coordinate errs by less than (features + 2) roundings of the centred length,
    // and a reference within distance d is at most d longer than the query.
    const float slack = static_cast<float>(shape_.features + 4) * 0x1p-21F;
    for (std::size_t q = 0; q < kPanel; ++q) {
      const float bound = std::min(error_.upper_bound(lane(kth_, q), lane(norms_, q)), FLT_MAX);
      const float reach = (std::sqrt(bound) + 2 * slack * std::sqrt(lane(norms_, q))) * (1 + slack);
      lane(bounds_, q) = bound;
      lane(reaches_, q) = reach * reach;
    }
  }

  std::uint32_t* shortlist_of(std::size_t q) const {
    return work_.shortlists.row(thread_) + q * work_.packs;
  }

  /// Lists for each query the packs that can hold a neighbour, and returns the lists' lengths.
  std::array<std::uint32_t, kPanel> shortlist() const {
    std::array<std::uint32_t, kPanel> lengths{};
    for (std::size_t i = 0; i < kept_; ++i) {
      const std::uint32_t pack = work_.scanned(thread_, i);
      for (unsigned near = at_most(work_.minima(thread_, i), bounds_); near != 0;
           near &= near - 1) {
        const int q = std::countr_zero(near);
        shortlist_of(q)[lengths[q]++] = pack;
      }
    }
    return lengths;
  }

  void rank(std::size_t q, std::size_t packs) {
    const float* query = search_.queries.row(queries_[q]);
    Ranking ranking(work_.rankings.row(thread_), shape_.k, lane(bounds_, q));
    for (const std::uint32_t pack : std::span(shortlist_of(q), packs)) {
      simd::Ints allowed = simd::load(work_.indices.row(pack)) != kNoNeighbor;
      if (kGroups) allowed &= simd::load(work_.groups.row(pack)) != groups_[q];
      ranking.offer(query, {work_.columns.slice(pack, 1).flat(), work_.indices.row(pack),
                            kFloors ? work_.floors.row(pack) : nullptr, simd::bits(allowed)});
    }
    ranking.write(search_.out.indices.row(queries_[q]),
                  search_.out.squared_distances.row(queries_[q]));
  }

  const Search& search_;
  KnnShape shape_;
  const Workspace& work_;
  std::span<const std::int32_t> queries_;
  std::size_t thread_;
  ProductError error_;
  PanelRow* panel_;
  std::span<PanelRow> buckets_;
  std::size_t leaf_packs_;
  std::size_t tighten_packs_;
  std::size_t next_tightening_;
  std::size_t next_bucket_ = 0;
  std::size_t scanned_ = 0;
  std::size_t kept_ = 0;
  PanelRow norms_{};
  PanelRow lowered_{};
  std::array<PanelRow, kAxes> points_{};
  PanelRow kth_ = filled_row(kFar);        // At least the k-th smallest fast form.
  PanelRow bounds_ = filled_row(FLT_MAX);  // At least the k-th distance.
  PanelRow reaches_ = filled_row(kFar);    // At least the gap to a box with a neighbour.
  std::array<std::int32_t, kPanel> groups_{};
};

template <bool kFloors, bool kGroups>
void search_panels(const Executor& exec, const Search& search, const Workspace& work) {
  const auto order = work.tree.sort_queries(exec, search.queries);
  parallel_for(exec, divide_up(order.size(), kPanel), [&](std::size_t panel, std::size_t thread) {
    const std::size_t first = panel * kPanel;
    const auto queries = order.subspan(first, std::min(kPanel, order.size() - first));
    PanelSearch<kFloors, kGroups>(search, work, queries, thread).run();
  });
}

}  // namespace

std::size_t knn_scratch_bytes(OnCpu, const Executor& exec, KnnShape shape) {
  return workspace_bytes<Workspace>(shape, exec.threads());
}

void find_neighbors(OnCpu, Executor& exec, const Search& search) {
  const Borrowed<Workspace> work(exec.scratch(), search.shape(), exec.threads());
  work->tree.build(exec, search.references, search.rules.floors);
  pack_references(exec, search, *work);
  const bool groups = !search.rules.query_groups.empty();
  if (search.rules.floors.empty()) {
    (groups ? search_panels<false, true> : search_panels<false, false>)(exec, search, *work);
  } else {
    (groups ? search_panels<true, true> : search_panels<true, false>)(exec, search, *work);
  }
}

}  // namespace swathe::kernels
