#include "kernels/spectral/projection.hpp"

#include <algorithm>

#include "kernels/spectral/float_line.hpp"
#include "kernels/spectral/prepare.hpp"

namespace swathe::kernels {

Matrix<float> project(Executor& exec, const Projection& projection,
                      MatrixView<const float> pixels) {
  constexpr std::size_t kPixelsPerStep = 65536;
  const auto mean = exec.share(std::span(projection.mean));
  const auto weights = exec.share(projection.weights.view());
  const auto mask = exec.allocate<std::uint8_t>(kPixelsPerStep);
  const auto step =
      exec.allocate<float>(std::min(kPixelsPerStep, pixels.rows), weights.view().cols);
  Matrix<float> components(pixels.rows, weights.view().cols);
  for (std::size_t first = 0; first < pixels.rows; first += kPixelsPerStep) {
    const std::size_t count = std::min(kPixelsPerStep, pixels.rows - first);
    const auto shared = exec.share(pixels.slice(first, count));
    const MatrixView<float> out = step.view().slice(0, count);
    prepare(exec, as_raw_line(shared.view()), {}, {mean.flat(), weights.view()}, out,
            mask.flat().first(count));
    exec.copy(out.flat(), components.row(first));
    exec.wait();
  }
  return components;
}

}  // namespace swathe::kernels
