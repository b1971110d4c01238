#include "ground/analysis/true_values.hpp"

#include <algorithm>

#include "hal/sensor/replay_sensor.hpp"

namespace swathe::ground {

void convert_to_true_values(const hal::CubeReader& cube, Pixels& pixels) {
  const hal::SensorInfo sensor = hal::describe_cube(cube.header());
  const std::vector<bool> good = band_table_of(cube).good_bins;
  if (sensor.gains.empty() && std::ranges::count(good, false) == 0) return;
  std::vector<float> gains(good.size());
  std::vector<float> offsets(good.size());
  for (std::size_t band = 0; band < good.size(); ++band) {
    if (!good[band]) continue;
    gains[band] = sensor.gains.empty() ? 1 : static_cast<float>(sensor.gains[band]);
    offsets[band] = sensor.gains.empty() ? 0 : static_cast<float>(sensor.offsets[band]);
  }
  for (std::size_t pixel = 0; pixel < pixels.mask.size(); ++pixel) {
    float* values = pixels.values.row(pixel);
    for (std::size_t band = 0; band < gains.size(); ++band)
      values[band] = values[band] * gains[band] + offsets[band];
  }
}

std::vector<double> typical_spectrum(kernels::MatrixView<const float> pixels) {
  std::vector<double> medians(pixels.cols);
  for (std::size_t band = 0; band < pixels.cols; ++band) {
    std::vector<float> values;
    for (std::size_t pixel = 0; pixel < pixels.rows; ++pixel) {
      if (pixels(pixel, band) != 0) values.push_back(pixels(pixel, band));
    }
    if (values.empty()) continue;
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    medians[band] = *middle;
  }
  return medians;
}

pipeline::BandTable band_table_of(const hal::CubeReader& cube) {
  pipeline::BandTable table = pipeline::band_table(hal::describe_cube(cube.header()));
  for (const std::size_t band : cube.file().empty_bands) table.good_bins[band] = false;
  return table;
}

}  // namespace swathe::ground
