#include <algorithm>
#include <array>

#include "kernels/classify/kernel_ridge_backends.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/simd.hpp"

namespace swathe::kernels {
namespace {

using simd::Floats;
using simd::kLanes;

// A panel has a row for each feature, centre or class, and a lane for each of a few queries. Four
// rows of three vectors fill the registers.
constexpr std::size_t kVectors = 3;
constexpr std::size_t kPanelQueries = kVectors * kLanes;
constexpr std::size_t kRowsAtOnce = 4;
constexpr std::size_t kChunkCentres = 64;
constexpr std::size_t kBatchQueries = 16 * kPanelQueries;

using PanelRow = std::array<Floats, kVectors>;
using Sums = std::array<PanelRow, kRowsAtOnce>;

struct VectorFma {
  Floats operator()(Floats a, Floats b, Floats c) const { return simd::fma(a, b, c); }
};

/// Each has a row for every thread.
struct Workspace {
  MatrixView<PanelRow> features;
  MatrixView<PanelRow> kernels;
  MatrixView<PanelRow> scores;

  Workspace(BumpAllocator& allocator, std::size_t threads, std::size_t width, std::size_t classes)
      : features(allocator.take<PanelRow>(threads, width)),
        kernels(allocator.take<PanelRow>(threads, kChunkCentres)),
        scores(allocator.take<PanelRow>(threads, round_up(classes, kRowsAtOnce))) {}
};

/// Adds to each of the sums the panel's rows, times the factors that begin at its own pointer.
[[gnu::always_inline]] inline void add_products(const PanelRow* panel, std::size_t rows,
                                                std::array<const float*, kRowsAtOnce> factors,
                                                std::size_t stride, Sums& sums) {
  for (std::size_t row = 0; row < rows; ++row) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kRowsAtOnce; ++i) {
      const Floats factor = simd::splat(factors[i][row * stride]);
#pragma GCC unroll 3
      for (std::size_t v = 0; v < kVectors; ++v)
        sums[i][v] = simd::fma(factor, panel[row][v], sums[i][v]);
    }
  }
}

/// Returns the queries' offsets. Lanes beyond the last query repeat it.
PanelRow load_queries(MatrixView<const float> queries, float scale, PanelRow* features) {
  for (std::size_t lane = 0; lane < kPanelQueries; ++lane) {
    const float* query = queries.row(std::min(lane, queries.rows - 1));
    for (std::size_t col = 0; col < queries.cols; ++col)
      features[col][lane / kLanes][lane % kLanes] = query[col];
  }
  PanelRow offsets{};
  for (std::size_t v = 0; v < kVectors; ++v) {
    for (std::size_t col = 0; col < queries.cols; ++col)
      offsets[v] = simd::fma(features[col][v], features[col][v], offsets[v]);
    offsets[v] *= -scale;
  }
  return offsets;
}

void find_kernels(const RidgeJob& job, const PanelRow* features, const PanelRow& offsets,
                  std::size_t first, std::size_t count, PanelRow* kernels) {
  const Floats twice_scale = simd::splat(2 * job.scale);
  for (std::size_t done = 0; done < count; done += kRowsAtOnce) {
    std::array<const float*, kRowsAtOnce> centres{};
    for (std::size_t i = 0; i < kRowsAtOnce; ++i)
      centres[i] = job.centres.row(first + std::min(done + i, count - 1));
    Sums dots{};
    add_products(features, job.centres.cols, centres, 1, dots);
    std::ranges::copy(dots, kernels + done);
  }
  for (std::size_t centre = 0; centre < count; ++centre) {
    for (std::size_t v = 0; v < kVectors; ++v) {
      kernels[centre][v] = decay<Floats, simd::Ints, VectorFma>(simd::fma(
          twice_scale, kernels[centre][v], offsets[v] + job.centre_offsets[first + centre]));
    }
  }
}

void add_scores(MatrixView<const float> weights, const PanelRow* kernels, PanelRow* scores) {
  for (std::size_t done = 0; done < weights.cols; done += kRowsAtOnce) {
    std::array<const float*, kRowsAtOnce> columns{};
    for (std::size_t i = 0; i < kRowsAtOnce; ++i)
      columns[i] = weights.data + std::min(done + i, weights.cols - 1);
    Sums sums;
    std::copy_n(scores + done, kRowsAtOnce, sums.begin());
    add_products(kernels, weights.rows, columns, weights.cols, sums);
    std::ranges::copy(sums, scores + done);
  }
}

void score_panel(const RidgeJob& job, const Workspace& work, std::size_t thread, std::size_t first,
                 std::size_t count) {
  PanelRow* features = work.features.row(thread);
  PanelRow* kernels = work.kernels.row(thread);
  PanelRow* scores = work.scores.row(thread);
  const std::size_t classes = job.weights.cols;
  const PanelRow offsets = load_queries(job.queries.slice(first, count), job.scale, features);
  for (std::size_t c = 0; c < work.scores.cols; ++c)
    scores[c].fill(simd::splat(c < classes ? job.biases[c] : 0));
  for (std::size_t centre = 0; centre < job.centres.rows; centre += kChunkCentres) {
    const std::size_t centres = std::min(kChunkCentres, job.centres.rows - centre);
    find_kernels(job, features, offsets, centre, centres, kernels);
    add_scores(job.weights.slice(centre, centres), kernels, scores);
  }
  for (std::size_t lane = 0; lane < count; ++lane) {
    for (std::size_t c = 0; c < classes; ++c)
      job.scores(first + lane, c) = scores[c][lane / kLanes][lane % kLanes];
  }
}

}  // namespace

std::size_t ridge_scratch_bytes(OnCpu, const Executor& exec, const KernelRidgeView& model) {
  return workspace_bytes<Workspace>(exec.threads(), model.centres.cols, model.weights.cols);
}

void score_classes(OnCpu, Executor& exec, const RidgeJob& job) {
  const Borrowed<Workspace> work(exec.scratch(), exec.threads(), job.centres.cols,
                                 job.weights.cols);
  const std::size_t queries = job.queries.rows;
  parallel_for(exec, divide_up(queries, kBatchQueries), [&](std::size_t batch, std::size_t thread) {
    const std::size_t end = std::min((batch + 1) * kBatchQueries, queries);
    for (std::size_t first = batch * kBatchQueries; first < end; first += kPanelQueries)
      score_panel(job, *work, thread, first, std::min(kPanelQueries, end - first));
  });
}

}  // namespace swathe::kernels
