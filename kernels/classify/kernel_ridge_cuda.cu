#include "kernels/classify/kernel_ridge_backends.hpp"
#include "kernels/core/elementwise.cuh"
#include "kernels/core/fours.cuh"

namespace swathe::kernels {
namespace {

// A thread has two queries, so that each value read of a centre serves two products. A block
// scores one group of classes, from a chunk of the centres and of the features at a time.
constexpr unsigned kThreads = 64;
constexpr unsigned kOwnQueries = 2;
constexpr unsigned kBlockQueries = kThreads * kOwnQueries;
constexpr unsigned kChunkCentres = 32;
constexpr unsigned kChunkFours = 12;
constexpr unsigned kGroupFours = 4;
constexpr unsigned kGroupClasses = 4 * kGroupFours;

struct Shared {
  float4 queries[kBlockQueries][kChunkFours + 1];  // The padding spreads the rows over the banks.
  float4 centres[kChunkCentres][kChunkFours];
  float4 weights[kChunkCentres][kGroupFours];
  float offsets[kChunkCentres];
};

struct Inputs {
  cuda::Fours queries;
  cuda::Fours centres;
  cuda::Fours weights;
};

/// Copies a block of a matrix, with zeros for whatever lies beyond it.
template <unsigned kFours, unsigned kRows, unsigned kPitch>
__device__ void stage(const cuda::Fours& matrix, std::size_t first_row, std::size_t rows,
                      unsigned first_col, float4 (&out)[kRows][kPitch]) {
  static_assert(kRows * kFours % kThreads == 0);
  matrix.with_reader([&](const auto& read) {
#pragma unroll 6
    for (unsigned item = threadIdx.x; item < kRows * kFours; item += kThreads) {
      const std::size_t row = first_row + item / kFours;
      out[item / kFours][item % kFours] =
          row < rows ? read(row, static_cast<int>(first_col + item % kFours * 4)) : float4{};
    }
  });
}

__device__ float add_dot(float4 a, float4 b, float sum) {
  return fmaf(a.w, b.w, fmaf(a.z, b.z, fmaf(a.y, b.y, fmaf(a.x, b.x, sum))));
}

using Dots = float[kChunkCentres][kOwnQueries];

__device__ void add_dots(const Shared& shared, unsigned fours, Dots& dots,
                         float (&squares)[kOwnQueries]) {
  for (unsigned four = 0; four < fours; ++four) {
    float4 own[kOwnQueries];
#pragma unroll
    for (unsigned q = 0; q < kOwnQueries; ++q) {
      own[q] = shared.queries[threadIdx.x + q * kThreads][four];
      squares[q] = add_dot(own[q], own[q], squares[q]);
    }
#pragma unroll
    for (unsigned centre = 0; centre < kChunkCentres; ++centre) {
      const float4 values = shared.centres[centre][four];
#pragma unroll
      for (unsigned q = 0; q < kOwnQueries; ++q)
        dots[centre][q] = add_dot(values, own[q], dots[centre][q]);
    }
  }
}

__device__ void add_scores(const Shared& shared, float scale, const Dots& dots,
                           const float (&squares)[kOwnQueries],
                           float (&scores)[kOwnQueries][kGroupClasses]) {
#pragma unroll
  for (unsigned centre = 0; centre < kChunkCentres; ++centre) {
#pragma unroll
    for (unsigned q = 0; q < kOwnQueries; ++q) {
      const float kernel =
          decay(fmaf(2 * scale, dots[centre][q], squares[q] * -scale + shared.offsets[centre]));
#pragma unroll
      for (unsigned four = 0; four < kGroupFours; ++four) {
        const float4 weights = shared.weights[centre][four];
        float* sums = &scores[q][4 * four];
        sums[0] = fmaf(weights.x, kernel, sums[0]);
        sums[1] = fmaf(weights.y, kernel, sums[1]);
        sums[2] = fmaf(weights.z, kernel, sums[2]);
        sums[3] = fmaf(weights.w, kernel, sums[3]);
      }
    }
  }
}

__global__ void __launch_bounds__(kThreads)
    score_queries(const __grid_constant__ RidgeJob job, const __grid_constant__ Inputs in) {
  __shared__ Shared shared;
  const std::size_t first_query = std::size_t{blockIdx.x} * kBlockQueries;
  const unsigned first_class = blockIdx.y * kGroupClasses;
  const auto classes = static_cast<unsigned>(job.scores.cols) - first_class;
  const auto fours = static_cast<unsigned>(divide_up(job.centres.cols, 4));
  float scores[kOwnQueries][kGroupClasses];
#pragma unroll
  for (unsigned c = 0; c < kGroupClasses; ++c) {
    for (auto& own : scores) own[c] = c < classes ? job.biases[first_class + c] : 0;
  }

  for (unsigned first = 0; first < job.centres.rows; first += kChunkCentres) {
    Dots dots = {};
    float squares[kOwnQueries] = {};
    for (unsigned done = 0; done < fours; done += kChunkFours) {
      __syncthreads();
      if (first == 0 || fours > kChunkFours)
        stage<kChunkFours>(in.queries, first_query, job.queries.rows, 4 * done, shared.queries);
      stage<kChunkFours>(in.centres, first, job.centres.rows, 4 * done, shared.centres);
      if (done == 0) {
        stage<kGroupFours>(in.weights, first, job.centres.rows, first_class, shared.weights);
        if (const unsigned centre = first + threadIdx.x; threadIdx.x < kChunkCentres)
          shared.offsets[threadIdx.x] = centre < job.centres.rows ? job.centre_offsets[centre] : 0;
      }
      __syncthreads();
      add_dots(shared, min(kChunkFours, fours - done), dots, squares);
    }
    add_scores(shared, job.scale, dots, squares, scores);
  }

#pragma unroll
  for (unsigned q = 0; q < kOwnQueries; ++q) {
    const std::size_t query = first_query + threadIdx.x + q * kThreads;
#pragma unroll
    for (unsigned c = 0; c < kGroupClasses; ++c) {
      if (query < job.scores.rows && c < classes) job.scores(query, first_class + c) = scores[q][c];
    }
  }
}

}  // namespace

template void launch_for_each(const Executor&, std::size_t, const CentreOffsetStep&);

void score_classes(OnCuda, Executor& exec, const RidgeJob& job) {
  const dim3 blocks(static_cast<unsigned>(divide_up(job.queries.rows, kBlockQueries)),
                    static_cast<unsigned>(divide_up(job.scores.cols, kGroupClasses)));
  cuda::launch(
      exec, score_queries, {blocks, kThreads}, job,
      Inputs{cuda::Fours(job.queries), cuda::Fours(job.centres), cuda::Fours(job.weights)});
}

}  // namespace swathe::kernels
