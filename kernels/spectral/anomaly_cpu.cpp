#include <algorithm>
#include <array>

#include "kernels/core/parallel.hpp"
#include "kernels/core/simd.hpp"
#include "kernels/spectral/anomaly_backends.hpp"

namespace swathe::kernels {
namespace {

using simd::Floats;
using simd::kLanes;

/// Twelve sums and their operands fill AVX2's sixteen registers.
constexpr std::size_t kTileVectors = 3;
constexpr std::size_t kTileComponents = 4;
constexpr std::size_t kTilePixels = kTileVectors * kLanes;
constexpr std::size_t kBatchPixels = 16 * kTilePixels;

using Totals = std::array<Floats, kTileVectors>;

struct Workspace {
  MatrixView<float> tiles;  // For each thread, centred pixels with a row for each band.

  Workspace(BumpAllocator& allocator, std::size_t threads, std::size_t bands)
      : tiles(allocator.take<float>(threads, bands * kTilePixels)) {}
};

template <std::size_t kComponents>
void add_squares(const float* tile, MatrixView<const float> weights, std::size_t first,
                 Totals& totals) {
  std::array<Totals, kComponents> sums{};
  for (std::size_t band = 0; band < first + kComponents; ++band) {
    for (std::size_t c = 0; c < kComponents; ++c) {
      const Floats weight = simd::splat(weights(band, first + c));
      for (std::size_t v = 0; v < kTileVectors; ++v) {
        sums[c][v] =
            simd::fma(simd::load(tile + band * kTilePixels + v * kLanes), weight, sums[c][v]);
      }
    }
  }
  for (const Totals& sum : sums) {
    for (std::size_t v = 0; v < kTileVectors; ++v) totals[v] = simd::fma(sum[v], sum[v], totals[v]);
  }
}

void score_tile(ProjectionView background, MatrixView<const float> pixels, float* tile,
                float* scores) {
  const std::size_t bands = pixels.cols;
  std::array<bool, kTilePixels> usable{};
  for (std::size_t p = 0; p < kTilePixels; ++p) {
    const float* pixel = pixels.row(std::min(p, pixels.rows - 1));
    usable[p] = static_cast<std::size_t>(std::count_if(pixel, pixel + bands, is_usable)) == bands;
    for (std::size_t band = 0; band < bands; ++band) {
      tile[band * kTilePixels + p] = pixel[band] - background.mean[band];
    }
  }
  Totals totals{};
  std::size_t c = 0;
  for (; c + kTileComponents <= bands; c += kTileComponents) {
    add_squares<kTileComponents>(tile, background.weights, c, totals);
  }
  for (; c < bands; ++c) add_squares<1>(tile, background.weights, c, totals);
  for (std::size_t p = 0; p < pixels.rows; ++p) {
    scores[p] = final_score(totals[p / kLanes][p % kLanes], usable[p]);
  }
}

}  // namespace

std::size_t mahalanobis_scratch_bytes(OnCpu, const Executor& exec, std::size_t bands) {
  return workspace_bytes<Workspace>(exec.threads(), bands);
}

void mahalanobis(OnCpu, Executor& exec, ProjectionView background, MatrixView<const float> pixels,
                 std::span<float> scores) {
  const Borrowed<Workspace> work(exec.scratch(), exec.threads(), pixels.cols);
  parallel_for(exec, divide_up(pixels.rows, kBatchPixels),
               [&](std::size_t batch, std::size_t thread) {
                 const std::size_t end = std::min((batch + 1) * kBatchPixels, pixels.rows);
                 for (std::size_t first = batch * kBatchPixels; first < end; first += kTilePixels) {
                   score_tile(background, pixels.slice(first, std::min(kTilePixels, end - first)),
                              work->tiles.row(thread), &scores[first]);
                 }
               });
}

}  // namespace swathe::kernels
