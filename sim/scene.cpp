#include "sim/scene.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/core/require.hpp"
#include "sim/dice.hpp"

namespace swathe::sim {
namespace {

constexpr double kLargestFieldPixels = 32;
constexpr double kLargestCloudPixels = 256;
constexpr double kCloudCounts = 3500;
constexpr double kBorderPixels = 2;
constexpr double kDarkCounts = 200;
constexpr int kFeaturesPerClass = 4;

double bell(double x, double centre, double width) {
  return std::exp(-std::pow((x - centre) / width, 2));
}

/// From 0 to 1 across the bands.
double place_of(std::size_t band, std::size_t bands) {
  return (static_cast<double>(band) + 0.5) / static_cast<double>(bands);
}

void draw_spectrum(Dice dice, std::span<float> spectrum) {
  for (std::size_t band = 0; band < spectrum.size(); ++band) {
    spectrum[band] =
        static_cast<float>(1200 + 1600 * bell(place_of(band, spectrum.size()), 0.65, 0.3));
  }
  for (int feature = 0; feature < kFeaturesPerClass; ++feature) {
    const double centre = dice.between(0, 1);
    const double width = dice.between(0.04, 0.2);
    const double depth = dice.between(0.05, 0.2);
    for (std::size_t band = 0; band < spectrum.size(); ++band) {
      spectrum[band] *=
          static_cast<float>(1 - depth * bell(place_of(band, spectrum.size()), centre, width));
    }
  }
}

}  // namespace

Scene::Scene(const SceneOptions& options)
    : options_(options),
      header_{.lines = options.lines,
              .format = {options.samples, options.bands, hal::SampleType::uint16},
              .description = "Generated scene, seed " + std::to_string(options.seed)} {
  hal::require_within_limits(header_);
  kernels::require(options.classes >= 1 && options.classes <= kMostSceneClasses, "classes is ",
                   options.classes, "; it must be from 1 to ", kMostSceneClasses);
  for (std::size_t band = 0; band < options.bands; ++band) {
    header_.wavelengths_nm.push_back(400 + 600 * place_of(band, options.bands));
  }
  spectra_ = {options.classes, options.bands};
  for (std::size_t material = 0; material < options.classes; ++material) {
    draw_spectrum({options.seed, Purpose::spectrum, material},
                  {spectra_.row(material), options.bands});
  }
  for (std::size_t band = 0; options.has_water && band < options.bands; ++band)
    spectra_(0, band) =
        static_cast<float>(60 + 1100 * bell(place_of(band, options.bands), 0.1, 0.3));
  if (options.cloud_share > 0) {
    const auto size = static_cast<double>(std::min(options.lines, options.samples)) / 2;
    clouds_.emplace(options.cloud_share, std::clamp(size, 1.0, kLargestCloudPixels), options.seed);
  }
  // A small scene gets small fields, so that it has room for every class.
  const double room =
      std::sqrt(static_cast<double>(header_.pixels()) / static_cast<double>(2 * options.classes));
  field_size_ = static_cast<std::size_t>(std::clamp(room, 1.0, kLargestFieldPixels));
}

Scene::Field Scene::field_at(std::size_t row, std::size_t column, double line,
                             double sample) const {
  const std::size_t index = row * (options_.samples / field_size_ + 2) + column;
  Dice dice(options_.seed, Purpose::field, index);
  const auto size = static_cast<double>(field_size_);
  const double down = (static_cast<double>(row) + dice.between(0.15, 0.85)) * size - line;
  const double across = (static_cast<double>(column) + dice.between(0.15, 0.85)) * size - sample;
  // Each run of as many fields as there are classes has every class once.
  const std::size_t classes = options_.classes;
  const std::size_t turn =
      Dice(options_.seed, Purpose::crop_rotation, index / classes).next() % classes;
  return {std::sqrt(down * down + across * across), (index + turn) % classes,
          dice.between(0.94, 1.06)};
}

std::pair<Scene::Field, Scene::Field> Scene::nearest_fields(std::size_t line,
                                                            std::size_t sample) const {
  Field nearest{std::numeric_limits<double>::infinity()};
  Field second = nearest;
  const std::size_t own_row = line / field_size_;
  const std::size_t own_column = sample / field_size_;
  for (std::size_t row = own_row > 0 ? own_row - 1 : 0; row <= own_row + 1; ++row) {
    for (std::size_t column = own_column > 0 ? own_column - 1 : 0; column <= own_column + 1;
         ++column) {
      const Field field =
          field_at(row, column, static_cast<double>(line) + 0.5, static_cast<double>(sample) + 0.5);
      if (field.distance < second.distance) second = field;
      if (second.distance < nearest.distance) std::swap(nearest, second);
    }
  }
  return {nearest, second};
}

void Scene::draw_line(std::size_t line, std::span<std::uint16_t> counts,
                      std::span<kernels::Label> truth) const {
  const std::size_t samples = options_.samples;
  kernels::require(counts.size() == samples * options_.bands && truth.size() == samples,
                   "a line of the scene has ", samples, " samples and ", options_.bands, " bands");
  for (std::size_t sample = 0; sample < samples; ++sample) {
    const auto [own, other] = nearest_fields(line, sample);
    const double cloud = clouds_ ? clouds_->opacity(line, sample) : 0;
    truth[sample] =
        static_cast<kernels::Label>((cloud < 0.5 ? own.material : options_.classes) + 1);

    Dice dice(options_.seed, Purpose::pixel, line * samples + sample);
    const double light = 1 + 0.02 * dice.normal();
    const double own_share =
        std::min(1.0, 0.5 + 0.5 * (other.distance - own.distance) / kBorderPixels);
    const double own_weight = (1 - cloud) * light * own.brightness * own_share;
    const double other_weight = (1 - cloud) * light * other.brightness * (1 - own_share);
    for (std::size_t band = 0; band < options_.bands; ++band) {
      const double value =
          kDarkCounts + cloud * light * kCloudCounts + own_weight * spectra_(own.material, band) +
          other_weight * spectra_(other.material, band) + options_.noise_counts * dice.normal();
      counts[band * samples + sample] = static_cast<std::uint16_t>(std::clamp(value, 0.0, 65535.0));
    }
  }
}

}  // namespace swathe::sim
