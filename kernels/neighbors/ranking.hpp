#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/core/simd.hpp"
#include "kernels/neighbors/knn_backends.hpp"

/// The last step of the CPU's search: a query's shortlist, ranked by direct differences.
namespace swathe::kernels {

inline constexpr std::size_t kPack = simd::kLanes;

/// References side by side, one to a SIMD lane.
struct Pack {
  std::span<const simd::Floats> features;
  const std::int32_t* indices;
  const float* floors;  ///< Or null.
  unsigned allowed;     ///< A bit for each reference.
};

struct Candidate {
  double distance;
  std::int32_t index;
};

class Ranking {
 public:
  /// `room` has a spare place after the k-th. No neighbour is beyond `bound`.
  Ranking(Candidate* room, std::size_t k, float bound) : nearest_(room), k_(k), bound_(bound) {}

  /// Distances are summed in feature order, as the GPU sums them.
  [[gnu::always_inline]] void offer(const float* query, const Pack& pack) {
    if (pack.features.size() <= kNarrowFeatures) {
      simd::Floats sums{};
      for (std::size_t f = 0; f < pack.features.size(); ++f) {
        const simd::Floats difference = query[f] - pack.features[f];
        sums = simd::fma(difference, difference, sums);
      }
      take(sums, simd::bits(sums <= bound_), pack);
      return;
    }
    std::array<double, kPack> sums{};
    for (std::size_t f = 0; f < pack.features.size(); ++f) {
      const auto* values = reinterpret_cast<const float*>(&pack.features[f]);
#pragma omp simd
      for (std::size_t i = 0; i < kPack; ++i) {
        const double difference = double{query[f]} - values[i];
        sums[i] += difference * difference;
      }
    }
    unsigned near = 0;
    for (std::size_t i = 0; i < kPack; ++i) near |= (sums[i] <= bound_ ? 1U : 0U) << i;
    take(sums, near, pack);
  }

  void write(std::int32_t* indices, float* distances) const {
    for (std::size_t place = 0; place < k_; ++place) {
      const Candidate next = place < found_ ? nearest_[place] : Candidate{kFar, kNoNeighbor};
      indices[place] = next.index;
      distances[place] = static_cast<float>(next.distance);
    }
  }

 private:
  void take(const auto& distances, unsigned near, const Pack& pack) {
    for (near &= pack.allowed; near != 0; near &= near - 1) {
      const int i = std::countr_zero(near);
      const double distance = distances[i];
      insert(
          {pack.floors ? std::max<double>(distance, pack.floors[i]) : distance, pack.indices[i]});
    }
  }

  void insert(Candidate candidate) {
    std::size_t place = found_;
    for (; place > 0 && before(candidate, nearest_[place - 1]); --place) {
      nearest_[place] = nearest_[place - 1];
    }
    nearest_[place] = candidate;
    found_ = std::min(found_ + 1, k_);
  }

  static bool before(Candidate a, Candidate b) {
    return a.distance < b.distance || (a.distance == b.distance && a.index < b.index);
  }

  Candidate* nearest_;
  std::size_t k_;
  float bound_;
  std::size_t found_ = 0;
};

/// Room for one ranking on each thread.
class Rankings {
 public:
  // Padded, or the threads' lists would share a cache line.
  Rankings(Carver& carver, std::size_t k, std::size_t threads)
      : k_(k), room_(carver.take<Candidate>(threads, k + 8)) {}

  Ranking start(std::size_t thread, float bound) const { return {room_.row(thread), k_, bound}; }

 private:
  std::size_t k_;
  MatrixView<Candidate> room_;
};

}  // namespace swathe::kernels
