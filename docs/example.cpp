// Whitens a small cube, embeds it, and classifies every pixel from the labels of its first line.

#include <cmath>
#include <exception>
#include <iostream>
#include <span>
#include <vector>

#include "kernels/classify/opf.hpp"
#include "kernels/core/random.hpp"
#include "kernels/manifold/embed.hpp"
#include "kernels/spectral/whitening.hpp"

namespace {

using namespace swathe::kernels;

constexpr std::size_t kLines = 40;
constexpr std::size_t kSamples = 60;
constexpr std::size_t kBands = 32;

/// Three fields side by side.
Label field_of(std::size_t pixel) {
  return static_cast<Label>(1 + 3 * (pixel % kSamples) / kSamples);
}

/// A row for each pixel, in raster order, and a column for each band.
Matrix<float> make_cube() {
  Random noise(1);
  Matrix<float> cube(kLines * kSamples, kBands);
  for (std::size_t pixel = 0; pixel < cube.rows(); ++pixel) {
    for (std::size_t band = 0; band < kBands; ++band) {
      const double spectrum = std::sin(0.1 * field_of(pixel) * static_cast<double>(band));
      cube(pixel, band) = static_cast<float>(spectrum + noise.uniform());
    }
  }
  return cube;
}

std::vector<Label> classify(const Matrix<float>& cube, std::span<const Label> first_line) {
  Executor exec;  // On the GPU if there is one.
  const BandStatistics statistics = band_statistics(exec, {cube, kLines, kSamples, {}});
  const Matrix<float> whitened = project(exec, fit_mnf(exec, statistics, 4), cube);
  const Matrix<float> embedded = embed(exec, whitened, {.method = GraphMethod::landmark_isomap});
  const OpfModel forest = fit_opf(exec, embedded.view().slice(0, kSamples), first_line);
  return classify_opf(exec, forest, embedded);
}

}  // namespace

int main() try {
  std::vector<Label> first_line(kSamples);
  for (std::size_t pixel = 0; pixel < kSamples; ++pixel) first_line[pixel] = field_of(pixel);
  const std::vector<Label> map = classify(make_cube(), first_line);

  std::size_t wrong = 0;
  for (std::size_t pixel = 0; pixel < map.size(); ++pixel) {
    if (map[pixel] != field_of(pixel)) ++wrong;
  }
  std::cout << wrong << " of " << map.size() << " pixels are wrong\n";
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
