#include "kernels/spectral/background.hpp"

#include <algorithm>

#include "kernels/core/elementwise.hpp"
#include "kernels/core/require.hpp"
#include "kernels/core/team.hpp"
#include "kernels/spectral/background_backends.hpp"

namespace swathe::kernels {
namespace {

using background::kPanelColumns;

/// Two panels of this many pixels fit in a core's first cache.
constexpr std::size_t kRunPixels = 256;

struct Panels {
  MatrixView<double> values;

  Panels(BumpAllocator& allocator, std::size_t bands)
      : values(allocator.take<double>(kRunPixels, round_up(bands + 1, kPanelColumns))) {}
};

struct Factors {
  MatrixView<double> factor;
  MatrixView<double> inverse;
  MatrixView<double> row;

  Factors(BumpAllocator& allocator, std::size_t bands)
      : factor(allocator.take<double>(bands, bands)),
        inverse(allocator.take<double>(bands, bands)),
        row(allocator.take<double>(bands)) {}
};

void require_moments(MatrixView<const double> moments, std::size_t bands) {
  require(moments.rows == bands + 1 && moments.cols == bands + 1, "the moments of ", bands,
          " bands need ", bands + 1, " rows and columns");
}

}  // namespace

void background::run_whitening(OnCpu, Executor& /*exec*/, const Whitening& job) {
  whiten(ThreadTeam{}, job);
}

std::size_t background_scratch_bytes(std::size_t bands) {
  return std::max(workspace_bytes<Panels>(bands), workspace_bytes<Factors>(bands));
}

void fade_background(Executor& exec, double kept, MatrixView<double> moments) {
  for_each(exec, moments.size(), background::FadeStep{kept, moments.data});
}

void add_to_background(Executor& exec, MatrixView<const float> spectra,
                       std::span<const std::uint8_t> mask, MatrixView<double> moments) {
  background::add_weighed(exec, spectra, mask, {}, moments);
}

void background::add_weighed(Executor& exec, MatrixView<const float> spectra,
                             std::span<const std::uint8_t> mask, Weighing weighing,
                             MatrixView<double> moments) {
  require_moments(moments, spectra.cols);
  require(mask.size() == spectra.rows, "the mask needs an entry for each pixel");
  const Borrowed<Panels> panels(exec.scratch(), spectra.cols);
  const std::size_t across = divide_up(moments.cols, kPanelColumns);
  for (std::size_t first = 0; first < spectra.rows; first += kRunPixels) {
    const std::size_t pixels = std::min(kRunPixels, spectra.rows - first);
    for_each(exec, across * pixels,
             PanelStep{spectra.slice(first, pixels), &mask[first], panels->values.data, weighing});
    if (weighing.weights != nullptr) weighing.weights += pixels;
    const auto add = [&](const auto& step) { for_each(exec, step.items(), step); };
    if (exec.on_gpu()) {
      add(SmallPatchStep{panels->values.data, pixels, moments, weighing});
    } else {
      add(LargePatchStep{panels->values.data, pixels, moments, weighing});
    }
  }
}

void whiten_background(Executor& exec, MatrixView<const double> moments, std::span<float> mean,
                       MatrixView<float> weights) {
  require_moments(moments, mean.size());
  require(weights.rows == mean.size() && weights.cols == mean.size(),
          "the weights need a row and a column for each band");
  const Borrowed<Factors> work(exec.scratch(), mean.size());
  const background::Whitening job{moments,        work->factor, work->inverse,
                                  work->row.data, mean.data(),  weights};
  dispatch(exec, [&](auto on) { background::run_whitening(on, exec, job); });
}

}  // namespace swathe::kernels
