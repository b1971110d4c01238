#include "tests/programs/flawed_camera.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>
#include <vector>

#include "hal/storage/envi_writer.hpp"
#include "sim/scene.hpp"

namespace swathe::test {
namespace {

constexpr std::size_t kSamples = FlawedCamera::kSamples;
constexpr std::size_t kBands = FlawedCamera::kBands;

/// The scene is drawn this much finer than the bands, and a band beyond them at each end, so that
/// a bent wavelength reads the real spectrum.
constexpr std::size_t kFineness = 10;
constexpr std::size_t kFineBands = (kBands + 1) * kFineness + 1;

/// 0 in the middle of the swath, and 1 at its edges.
double edge_share(std::size_t sample) {
  return std::pow(2.0 * static_cast<double>(sample) / (kSamples - 1) - 1, 2);
}

double bent(std::size_t band, std::size_t sample) {
  return static_cast<double>(band) + 0.8 * edge_share(sample) - 0.3;
}

double wavelength_nm(double band) {
  return 400 + 600 * (band + 1) / (kBands + 1);
}

double light_at(const std::vector<std::uint16_t>& fine, double band, std::size_t sample) {
  const double place = (band + 1) * kFineness;
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(fine[below * kSamples + sample], fine[(below + 1) * kSamples + sample],
                   place - std::floor(place));
}

hal::CubeHeader header_of(std::size_t lines, hal::SampleType type = hal::SampleType::uint16) {
  hal::CubeHeader header{.lines = lines, .format = {kSamples, kBands, type}};
  for (std::size_t band = 0; band < kBands; ++band)
    header.wavelengths_nm.push_back(wavelength_nm(static_cast<double>(band)));
  return header;
}

std::uint16_t digitised(double counts) {
  return static_cast<std::uint16_t>(std::clamp(std::round(counts), 0.0, 16383.0));
}

template <class T>
void write(const std::filesystem::path& path, const hal::CubeHeader& header,
           const std::vector<T>& values) {
  hal::write_envi(path, header, std::as_bytes(std::span(values)));
}

}  // namespace

FlawedCamera::FlawedCamera(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> spread(-1, 1);
  for (std::size_t i = 0; i < kBands * kSamples; ++i) {
    dark_.flat()[i] = 200 + 30 * spread(random);
    gain_.flat()[i] = (1.1 - 0.33 * edge_share(i % kSamples)) * (1 + 0.08 * spread(random));
    if (random() % 200 == 0) faults_.flat()[i] = 1 + random() % 3;
  }
}

double FlawedCamera::reading(std::size_t band, std::size_t sample, double light,
                             double noise) const {
  const std::uint8_t fault = faults_(band, sample);
  return dark_(band, sample) + (fault == 1 ? 0 : gain_(band, sample) * light) +
         (fault == 2 ? 900 : 0) + (fault == 3 ? 20 : 1) * noise;
}

void FlawedCamera::capture_even(const char* name, double counts) const {
  constexpr std::size_t kLines = 64;
  std::mt19937 random(static_cast<unsigned>(counts));
  std::normal_distribution<double> noise(0, 3);
  std::vector<std::uint16_t> values;
  for (std::size_t i = 0; i < kLines * kBands * kSamples; ++i) {
    const double ray = i % 9973 == 0 ? 8000 : 0;
    values.push_back(
        digitised(reading(i / kSamples % kBands, i % kSamples, counts, noise(random)) + ray));
  }
  write(folder_ / name, header_of(kLines), values);
}

void FlawedCamera::capture_scene(double noise_counts) const {
  const sim::Scene scene(
      {.lines = kSceneLines, .samples = kSamples, .bands = kFineBands, .noise_counts = 0});
  std::mt19937 random(2);
  std::normal_distribution<double> normal;
  std::vector<std::uint16_t> fine(kFineBands * kSamples);
  std::vector<kernels::Label> truth(kSceneLines * kSamples);
  std::vector<std::uint16_t> clean;
  std::vector<std::uint16_t> raw;
  for (std::size_t line = 0; line < kSceneLines; ++line) {
    scene.draw_line(line, fine, std::span(truth).subspan(line * kSamples, kSamples));
    for (std::size_t i = 0; i < kBands * kSamples; ++i) {
      const std::size_t band = i / kSamples;
      const std::size_t sample = i % kSamples;
      const double noise = noise_counts * normal(random);
      clean.push_back(digitised(light_at(fine, static_cast<double>(band), sample) + noise));
      raw.push_back(
          digitised(reading(band, sample, light_at(fine, bent(band, sample), sample), noise)));
    }
  }
  hal::CubeHeader header = header_of(kSceneLines);
  write(folder_ / "raw.hdr", header, raw);
  header.reflectance_scale = kWhiteCounts;
  write(folder_ / "clean.hdr", header, clean);
  write(folder_ / "truth.hdr", hal::classification_header(kSceneLines, kSamples, {}), truth);

  std::vector<float> smile;
  for (std::size_t i = 0; i < kBands * kSamples; ++i) {
    smile.push_back(static_cast<float>(wavelength_nm(bent(i / kSamples, i % kSamples))));
  }
  write(folder_ / "smile.hdr", header_of(1, hal::SampleType::float32), smile);
}

}  // namespace swathe::test
