// With few features and neighbours, as in flight, a thread keeps one query and its list in
// registers and takes direct differences to every reference. Nothing but the result is written.

#include "kernels/core/cuda.cuh"
#include "kernels/neighbors/knn_backends.hpp"
#include "kernels/neighbors/knn_wide.cuh"

namespace swathe::kernels {
namespace {

constexpr int kThreads = 128;
constexpr int kMostNeighbors = 16;
constexpr int kTileReferences = 128;
constexpr int kReferencesPerStep = 4;
constexpr int kQueueLength = 12;

bool is_narrow(KnnShape shape) {
  return shape.features <= kNarrowFeatures && shape.k <= kMostNeighbors;
}

/// A sorted list in registers. For k under kPlaces the first places are blocked, so that the last
/// place is always the k-th and no index depends on k.
template <int kPlaces>
struct NearestList {
  float distances[kPlaces];
  int indices[kPlaces];

  __device__ explicit NearestList(int k) {
#pragma unroll
    for (int place = 0; place < kPlaces; ++place) {
      distances[place] = place < kPlaces - k ? -1.0F : kFar;
      indices[place] = kNoNeighbor;
    }
  }

  __device__ float worst() const { return distances[kPlaces - 1]; }

  /// Candidates come in index order, so one that only ties stays behind.
  __device__ void insert(float distance, int index) {
#pragma unroll
    for (int place = kPlaces - 1; place >= 0; --place) {
      const int before = max(place - 1, 0);
      const bool shift = place > 0 && distance < distances[before];
      if (distance < distances[place]) {
        distances[place] = shift ? distances[before] : distance;
        indices[place] = shift ? indices[before] : index;
      }
    }
  }
};

/// Zeros pad the features, which changes no sum. Rows past the end are infinitely far.
template <int kFeatures>
__device__ void load_tile(MatrixView<const float> references, int first, float* tile) {
  for (int i = threadIdx.x; i < kTileReferences * kFeatures; i += kThreads) {
    const std::size_t row = first + i / kFeatures;
    const std::size_t feature = i % kFeatures;
    float value = kFar;
    if (row < references.rows) value = feature < references.cols ? references(row, feature) : 0;
    tile[i] = value;
  }
}

template <int kFeatures>
__device__ float direct_distance(const float (&query)[kFeatures], const float* reference) {
  float sum = 0;
#pragma unroll
  for (int f = 0; f < kFeatures; f += 4) {
    const float4 four = *reinterpret_cast<const float4*>(reference + f);
    const float values[] = {four.x, four.y, four.z, four.w};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float difference = query[f + i] - values[i];
      sum = fmaf(difference, difference, sum);
    }
  }
  return sum;
}

template <int kFeatures, int kPlaces>
__global__ void __launch_bounds__(kThreads) narrow_search(Search search) {
  __shared__ __align__(16) float tile[kTileReferences * kFeatures];
  // Candidates wait here, so that a warp's threads insert together instead of one after another.
  __shared__ float queued_distances[kQueueLength][kThreads];
  __shared__ int queued_indices[kQueueLength][kThreads];

  const KnnShape shape = search.shape();
  const SearchRules& rules = search.rules;
  const std::size_t q = min(cuda::thread_index(), shape.queries - 1);
  float query[kFeatures];
#pragma unroll
  for (int f = 0; f < kFeatures; ++f) query[f] = f < shape.features ? search.queries(q, f) : 0;

  NearestList<kPlaces> nearest(shape.k);
  int queued = 0;
  const auto drain = [&] {
    for (int i = 0; i < queued; ++i) {
      const int index = queued_indices[i][threadIdx.x];
      float distance = queued_distances[i][threadIdx.x];
      if (!rules.floors.empty()) distance = fmaxf(distance, rules.floors.data()[index]);
      if (!rules.query_groups.empty() &&
          rules.reference_groups.data()[index] == rules.query_groups.data()[q]) {
        distance = kFar;
      }
      nearest.insert(distance, index);
    }
    queued = 0;
  };

  for (int first = 0; first < shape.references; first += kTileReferences) {
    const bool settled = !rules.floors.empty() && nearest.worst() <= rules.floors.data()[first];
    if (__syncthreads_and(settled)) break;
    load_tile<kFeatures>(search.references, first, tile);
    __syncthreads();
    for (int step = 0; step < kTileReferences; step += kReferencesPerStep) {
#pragma unroll
      for (int i = 0; i < kReferencesPerStep; ++i) {
        const float distance = direct_distance(query, tile + (step + i) * kFeatures);
        // Stored regardless and kept by counting, so that the step has no branch.
        queued_distances[queued][threadIdx.x] = distance;
        queued_indices[queued][threadIdx.x] = first + step + i;
        queued += distance < nearest.worst() ? 1 : 0;
      }
      if (__any_sync(cuda::kWholeWarp, queued > kQueueLength - kReferencesPerStep)) drain();
    }
    if (kPlaces == 1) drain();
  }
  drain();

  if (cuda::thread_index() >= shape.queries) return;
#pragma unroll
  for (int place = 0; place < kPlaces; ++place) {
    const int column = place - (kPlaces - static_cast<int>(shape.k));
    if (column < 0) continue;
    search.out.indices(q, column) = nearest.indices[place];
    search.out.squared_distances(q, column) = nearest.distances[place];
  }
}

template <int kPlaces>
auto kernel_for(std::size_t features) {
  if (features <= 8) return narrow_search<8, kPlaces>;
  if (features <= 16) return narrow_search<16, kPlaces>;
  if (features <= 20) return narrow_search<20, kPlaces>;
  return narrow_search<kNarrowFeatures, kPlaces>;
}

}  // namespace

std::size_t knn_scratch_bytes(OnCuda, const Executor&, KnnShape shape) {
  return is_narrow(shape) ? 0 : cuda::wide_search_scratch_bytes(shape);
}

void find_neighbors(OnCuda, Executor& exec, const Search& search) {
  const KnnShape shape = search.shape();
  if (!is_narrow(shape)) return cuda::wide_search(exec, search);
  const auto kernel =
      shape.k == 1 ? kernel_for<1>(shape.features) : kernel_for<kMostNeighbors>(shape.features);
  cuda::launch(exec, kernel, cuda::grid_for(shape.queries, kThreads), search);
}

}  // namespace swathe::kernels
