// Queries go through in panels, one to a SIMD lane. A panel's products against all references leave
// one minimum for each pack of references. The k-th smallest minimum bounds the k-th distance, and
// only the few packs under that bound are measured by direct differences.

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/core/parallel.hpp"
#include "kernels/core/simd.hpp"
#include "kernels/neighbors/knn_backends.hpp"

namespace swathe::kernels {
namespace {

using simd::Floats;
using simd::kLanes;

// 3 x 4 sums and their operands fill the 16 registers of AVX2.
constexpr std::size_t kVectors = 3;
constexpr std::size_t kReferencesAtOnce = 4;
constexpr std::size_t kPanel = kVectors * kLanes;
constexpr std::size_t kPack = kLanes;

using PanelRow = std::array<Floats, kVectors>;

float& lane(PanelRow& row, std::size_t query) {
  return reinterpret_cast<float*>(row.data())[query];
}

PanelRow far_row() {
  PanelRow row;
  row.fill(simd::splat(kFar));
  return row;
}

/// Packs share buckets, so that few values need sorting. With four buckets for each neighbour, the
/// nearest seldom fall into the same one.
std::size_t bucket_count(KnnShape shape) {
  return shape.k == 1 ? 1 : std::min(divide_up(shape.references, kPack), 4 * shape.k);
}

struct Candidate {
  double distance;
  std::int32_t index;
};

struct Workspace {
  std::size_t packs;
  MatrixView<float> centre;
  MatrixView<float> scaled;    // -2 (reference - centre).
  MatrixView<float> norms;     // Lowered; infinite for the padding of the last pack.
  MatrixView<Floats> columns;  // The references as they are: a row a pack, a lane a reference.
  // A row for each thread:
  MatrixView<PanelRow> panel;
  MatrixView<PanelRow> minima;
  MatrixView<PanelRow> buckets;
  MatrixView<PanelRow> smallest;
  MatrixView<std::uint32_t> shortlists;
  MatrixView<Candidate> nearest;

  Workspace(Carver& carver, KnnShape shape, std::size_t threads)
      : packs(divide_up(shape.references, kPack)),
        centre(carver.take<float>(shape.features)),
        scaled(carver.take<float>(packs * kPack, shape.features)),
        norms(carver.take<float>(packs * kPack)),
        columns(carver.take<Floats>(packs, shape.features)),
        panel(carver.take<PanelRow>(threads, shape.features)),
        minima(carver.take<PanelRow>(threads, packs)),
        buckets(carver.take<PanelRow>(threads, bucket_count(shape))),
        smallest(carver.take<PanelRow>(threads, shape.k)),
        shortlists(carver.take<std::uint32_t>(threads, kPanel * packs)),
        // Padded, or the threads' lists would share a cache line.
        nearest(carver.take<Candidate>(threads, shape.k + 8)) {}
};

void pack_references(const Executor& exec, MatrixView<const float> references,
                     const Workspace& work) {
  constexpr std::size_t kPacksPerItem = 64;
  const std::size_t features = references.cols;
  const ProductError error(features);
  for (std::size_t f = 0; f < features; ++f) work.centre.data[f] = centre_of(references, f);
  parallel_for(exec, divide_up(work.packs, kPacksPerItem), [&](std::size_t item, std::size_t) {
    const std::size_t end = std::min(work.packs, (item + 1) * kPacksPerItem) * kPack;
    for (std::size_t r = item * kPacksPerItem * kPack; r < end; ++r) {
      const float* source = references.row(std::min(r, references.rows - 1));
      float norm = 0;
      for (std::size_t f = 0; f < features; ++f) {
        const float centred = source[f] - work.centre.data[f];
        norm += centred * centred;
        work.scaled(r, f) = -2 * centred;
        work.columns(r / kPack, f)[r % kPack] = source[f];
      }
      work.norms.data[r] = r < references.rows ? error.lowered(norm) : kFar;
    }
  });
}

/// The distances from one query to a pack, summed in feature order as the GPU sums them.
std::array<double, kPack> direct_distances(const float* query, const Floats* pack,
                                           std::size_t features) {
  std::array<double, kPack> distances{};
  if (features <= kNarrowFeatures) {
    Floats sums{};
    for (std::size_t f = 0; f < features; ++f) {
      const Floats difference = query[f] - pack[f];
      sums = simd::fma(difference, difference, sums);
    }
    for (std::size_t i = 0; i < kPack; ++i) distances[i] = sums[i];
    return distances;
  }
  for (std::size_t f = 0; f < features; ++f) {
    const auto* values = reinterpret_cast<const float*>(pack + f);
#pragma omp simd
    for (std::size_t i = 0; i < kPack; ++i) {
      const double difference = double{query[f]} - values[i];
      distances[i] += difference * difference;
    }
  }
  return distances;
}

class PanelSearch {
 public:
  PanelSearch(const Search& search, const Workspace& work, std::size_t first, std::size_t thread)
      : search_(search),
        shape_(search.shape()),
        work_(work),
        thread_(thread),
        first_(first),
        count_(std::min(kPanel, shape_.queries - first)),
        error_(shape_.features) {}

  void run() {
    load_queries();
    const std::size_t packs = scan_references();
    PanelRow bounds = upper_bounds(kth_smallest_bucket());
    const auto lengths = shortlist(packs, bounds);
    for (std::size_t q = 0; q < count_; ++q) rank(q, lengths[q], lane(bounds, q));
  }

 private:
  /// Lanes past the last query repeat it.
  void load_queries() {
    PanelRow* panel = work_.panel.row(thread_);
    for (std::size_t q = 0; q < kPanel; ++q) {
      const std::size_t query = first_ + std::min(q, count_ - 1);
      for (std::size_t f = 0; f < shape_.features; ++f) {
        lane(panel[f], q) = search_.queries(query, f) - work_.centre.data[f];
      }
      if (!search_.rules.query_groups.empty()) groups_[q] = search_.rules.query_groups[query];
    }
    for (std::size_t f = 0; f < shape_.features; ++f) {
      for (std::size_t v = 0; v < kVectors; ++v) norms_[v] += panel[f][v] * panel[f][v];
    }
    for (std::size_t q = 0; q < kPanel; ++q) lane(lowered_, q) = error_.lowered(lane(norms_, q));
  }

  /// Lowers `least` to the fast form of the distances to the references from `first`.
  template <bool kFloors, bool kGroups>
  void multiply(std::size_t first, PanelRow& least) const {
    const PanelRow* panel = work_.panel.row(thread_);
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
          sums[r][v] = simd::fma(panel[f][v], value, sums[r][v]);
      }
    } while (++f < features);
#pragma GCC unroll 4
    for (std::size_t r = 0; r < kReferencesAtOnce; ++r) {
      [[maybe_unused]] const std::size_t index = std::min(first + r, shape_.references - 1);
      for (std::size_t v = 0; v < kVectors; ++v) {
        Floats distance = sums[r][v];
        if constexpr (kFloors)
          distance = simd::max(distance, simd::splat(search_.rules.floors[index]));
        if constexpr (kGroups) {
          const auto same =
              simd::load(&groups_[v * kLanes]) == search_.rules.reference_groups[index];
          distance = same ? simd::splat(kFar) : distance;
        }
        least[v] = simd::min(least[v], distance);
      }
    }
  }

  /// Fills the minima and the buckets, and returns how many packs it had to look at.
  template <bool kFloors, bool kGroups>
  std::size_t scan_with() {
    constexpr std::size_t kPacksPerCheck = 8;
    PanelRow* buckets = work_.buckets.row(thread_);
    std::fill_n(buckets, work_.buckets.cols, far_row());
    std::size_t bucket = 0;
    for (std::size_t pack = 0; pack < work_.packs; ++pack) {
      if (kFloors && shape_.k == 1 && pack % kPacksPerCheck == 0 &&
          all_below(upper_bounds(buckets[0]), search_.rules.floors[pack * kPack])) {
        return pack;
      }
      PanelRow least = far_row();
      for (std::size_t r = 0; r < kPack; r += kReferencesAtOnce) {
        multiply<kFloors, kGroups>(pack * kPack + r, least);
      }
      for (std::size_t v = 0; v < kVectors; ++v) {
        work_.minima(thread_, pack)[v] = least[v];
        buckets[bucket][v] = simd::min(buckets[bucket][v], least[v]);
      }
      if (++bucket == work_.buckets.cols) bucket = 0;
    }
    return work_.packs;
  }

  std::size_t scan_references() {
    const bool groups = !search_.rules.query_groups.empty();
    if (search_.rules.floors.empty())
      return groups ? scan_with<false, true>() : scan_with<false, false>();
    return groups ? scan_with<true, true>() : scan_with<true, false>();
  }

  static bool all_below(const PanelRow& row, float limit) {
    return std::ranges::all_of(row, [&](Floats part) { return simd::bits(part >= limit) == 0; });
  }

  /// An insertion sort made of minima and maxima, which needs no branch.
  PanelRow kth_smallest_bucket() const {
    if (work_.buckets.cols < shape_.k) return far_row();
    PanelRow* smallest = work_.smallest.row(thread_);
    std::fill_n(smallest, shape_.k, far_row());
    for (std::size_t bucket = 0; bucket < work_.buckets.cols; ++bucket) {
      PanelRow carried = work_.buckets(thread_, bucket);
      for (std::size_t place = 0; place < shape_.k; ++place) {
        for (std::size_t v = 0; v < kVectors; ++v) {
          const Floats held = smallest[place][v];
          smallest[place][v] = simd::min(held, carried[v]);
          carried[v] = simd::max(held, carried[v]);
        }
      }
    }
    return smallest[shape_.k - 1];
  }

  PanelRow upper_bounds(PanelRow fast) {
    for (std::size_t q = 0; q < kPanel; ++q) {
      lane(fast, q) = std::min(error_.upper_bound(lane(fast, q), lane(norms_, q)), FLT_MAX);
    }
    return fast;
  }

  std::uint32_t* shortlist_of(std::size_t q) const {
    return work_.shortlists.row(thread_) + q * work_.packs;
  }

  /// Lists for each query the packs that can hold a neighbour, and returns the lists' lengths.
  std::array<std::uint32_t, kPanel> shortlist(std::size_t packs, const PanelRow& bounds) const {
    std::array<std::uint32_t, kPanel> lengths{};
    for (std::size_t pack = 0; pack < packs; ++pack) {
      unsigned near = 0;
      for (std::size_t v = 0; v < kVectors; ++v) {
        near |= simd::bits(work_.minima(thread_, pack)[v] <= bounds[v]) << (v * kLanes);
      }
      for (; near != 0; near &= near - 1) {
        const int q = std::countr_zero(near);
        shortlist_of(q)[lengths[q]++] = pack;
      }
    }
    return lengths;
  }

  void rank(std::size_t q, std::size_t packs, double bound) const {
    Candidate* nearest = work_.nearest.row(thread_);
    std::size_t found = 0;
    for (const std::uint32_t pack : std::span(shortlist_of(q), packs)) {
      const auto distances = direct_distances(search_.queries.row(first_ + q),
                                              work_.columns.row(pack), shape_.features);
      unsigned near = 0;
      for (std::size_t i = 0; i < kPack; ++i) near |= (distances[i] <= bound ? 1U : 0U) << i;
      for (; near != 0; near &= near - 1) {
        const int i = std::countr_zero(near);
        found = insert(nearest, found, ruled(q, pack * kPack + i, distances[i]));
      }
    }
    for (std::size_t place = 0; place < shape_.k; ++place) {
      const Candidate next = place < found ? nearest[place] : Candidate{kFar, kNoNeighbor};
      search_.out.indices(first_ + q, place) = next.index;
      search_.out.squared_distances(first_ + q, place) = static_cast<float>(next.distance);
    }
  }

  Candidate ruled(std::size_t q, std::size_t index, double distance) const {
    const SearchRules& rules = search_.rules;
    if (index >= shape_.references ||
        (!rules.query_groups.empty() && rules.reference_groups[index] == groups_[q])) {
      return {kFar, kNoNeighbor};
    }
    if (!rules.floors.empty()) distance = std::max<double>(distance, rules.floors[index]);
    return {distance, static_cast<std::int32_t>(index)};
  }

  /// Candidates come in index order, so one that only ties stays behind. The list has a spare
  /// place after its k-th.
  std::size_t insert(Candidate* nearest, std::size_t found, Candidate candidate) const {
    if (candidate.index == kNoNeighbor) return found;
    std::size_t place = found;
    for (; place > 0 && candidate.distance < nearest[place - 1].distance; --place) {
      nearest[place] = nearest[place - 1];
    }
    nearest[place] = candidate;
    return std::min(found + 1, shape_.k);
  }

  const Search& search_;
  KnnShape shape_;
  const Workspace& work_;
  std::size_t thread_;
  std::size_t first_;
  std::size_t count_;
  ProductError error_;
  PanelRow norms_{};
  PanelRow lowered_{};
  std::array<std::int32_t, kPanel> groups_{};
};

}  // namespace

std::size_t knn_scratch_bytes(OnCpu, const Executor& exec, KnnShape shape) {
  return workspace_bytes<Workspace>(shape, exec.threads());
}

void find_neighbors(OnCpu, Executor& exec, const Search& search) {
  const Borrowed<Workspace> work(exec.scratch(), search.shape(), exec.threads());
  pack_references(exec, search.references, *work);
  parallel_for(exec, divide_up(search.queries.rows, kPanel),
               [&](std::size_t panel, std::size_t thread) {
                 PanelSearch(search, *work, panel * kPanel, thread).run();
               });
}

}  // namespace swathe::kernels
