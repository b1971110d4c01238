#include "tests/programs/flawed_camera.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>
#include <vector>

#include "hal/formats/envi_writer.hpp"
#include "sim/scene.hpp"

namespace swathe::test {
namespace {

constexpr std::size_t kCameraSamples = FlawedCamera::kSamples;
constexpr std::size_t kCameraBands = FlawedCamera::kBands;

/// The scene is drawn this much finer than the bands, and a band beyond them at each end, so that
/// a bent wavelength reads the real spectrum.
constexpr std::size_t kFineness = 10;
constexpr std::size_t kFineBands = (kCameraBands + 1) * kFineness + 1;

/// 0 in the middle of the swath, and 1 at its edges.
double edge_share(std::size_t sample) {
  return std::pow(2.0 * static_cast<double>(sample) / (kCameraSamples - 1) - 1, 2);
}

double bent(std::size_t band, std::size_t sample) {
  return static_cast<double>(band) + 0.8 * edge_share(sample) - 0.3;
}

double wavelength_nm(double band) {
  return 400 + 600 * (band + 1) / (kCameraBands + 1);
}

double light_at(const std::vector<std::uint16_t>& fine, double band, std::size_t sample) {
  const double place = (band + 1) * kFineness;
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(fine[below * kCameraSamples + sample],
                   fine[(below + 1) * kCameraSamples + sample], place - std::floor(place));
}

hal::CubeHeader header_of(std::size_t lines, hal::SampleType type = hal::SampleType::uint16) {
  hal::CubeHeader header{.lines = lines, .format = {kCameraSamples, kCameraBands, type}};
  for (std::size_t band = 0; band < kCameraBands; ++band)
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
  for (std::size_t i = 0; i < kCameraBands * kCameraSamples; ++i) {
    dark_.flat()[i] = 200 + 30 * spread(random);
    gain_.flat()[i] = (1.1 - 0.33 * edge_share(i % kCameraSamples)) * (1 + 0.08 * spread(random));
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
  for (std::size_t i = 0; i < kLines * kCameraBands * kCameraSamples; ++i) {
    const double ray = i % 9973 == 0 ? 8000 : 0;
    values.push_back(digitised(
        reading(i / kCameraSamples % kCameraBands, i % kCameraSamples, counts, noise(random)) +
        ray));
  }
  write(folder_ / name, header_of(kLines), values);
}

void FlawedCamera::capture_scene(double noise_counts) const {
  const sim::Scene scene(
      {.lines = kSceneLines, .samples = kCameraSamples, .bands = kFineBands, .noise_counts = 0});
  std::mt19937 random(2);
  std::normal_distribution<double> normal;
  std::vector<std::uint16_t> fine(kFineBands * kCameraSamples);
  std::vector<kernels::Label> truth(kSceneLines * kCameraSamples);
  std::vector<std::uint16_t> clean;
  std::vector<std::uint16_t> raw;
  for (std::size_t line = 0; line < kSceneLines; ++line) {
    scene.draw_line(line, fine, std::span(truth).subspan(line * kCameraSamples, kCameraSamples));
    for (std::size_t i = 0; i < kCameraBands * kCameraSamples; ++i) {
      const std::size_t band = i / kCameraSamples;
      const std::size_t sample = i % kCameraSamples;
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
  write(folder_ / "truth.hdr", hal::classification_header(kSceneLines, kCameraSamples, {}), truth);

  std::vector<float> smile;
  for (std::size_t i = 0; i < kCameraBands * kCameraSamples; ++i) {
    smile.push_back(
        static_cast<float>(wavelength_nm(bent(i / kCameraSamples, i % kCameraSamples))));
  }
  write(folder_ / "smile.hdr", header_of(1, hal::SampleType::float32), smile);
}

}  // namespace swathe::test
