#include "ground/calibration/defects.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "kernels/spectral/conditioning.hpp"

namespace swathe::ground {
namespace {

using Row = std::span<const float>;

constexpr std::size_t kNeighboursASide = 8;
/// Turns a median absolute deviation into the standard deviation of a normal distribution.
constexpr float kDeviationPerMedian = 1.4826F;
/// With three lines, chance makes one sound element in ten million this much noisier than its band.
constexpr float kNoisyFactor = 5;
constexpr std::size_t kLinesToJudgeNoise = 3;
constexpr std::size_t kLinesToJudgeStuck = 16;
constexpr float kLeastResponse = 0.5F;
constexpr float kMostResponse = 1.5F;

Row row(const Frame& frame, std::size_t band) {
  return {frame.row(band), frame.cols()};
}

std::vector<float> local_medians(Row values) {
  std::vector<float> medians(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t first = i - std::min(i, kNeighboursASide);
    medians[i] =
        median(values.subspan(first, std::min(i + kNeighboursASide + 1, values.size()) - first));
  }
  return medians;
}

std::vector<float> difference(Row a, Row b) {
  std::vector<float> result(a.size());
  std::ranges::transform(a, b, result.begin(), std::minus{});
  return result;
}

/// A sensor clips at one less than a power of two, and values pile up there.
float apparent_saturation(const Exposure& lit) {
  float top = 0;
  for (const float value : lit.highest.flat()) top = std::max(top, value);
  const bool is_full_scale =
      top >= 255 && top < 0x1p24F && std::has_single_bit(static_cast<std::uint32_t>(top) + 1);
  const bool piles_up = std::ranges::count(lit.highest.flat(), top) >= 4;
  return is_full_scale && piles_up ? top : std::numeric_limits<float>::infinity();
}

/// One band with the shutter shut.
class DarkBand {
 public:
  DarkBand(const Exposure& dark, std::size_t band, float sigmas)
      : dark_(dark),
        band_(band),
        offsets_(difference(row(dark.mean, band), local_medians(row(dark.mean, band)))) {
    const hal::SampleType type = dark.header.format.type;
    const bool whole_counts = type != hal::SampleType::float32 && type != hal::SampleType::float64;
    // Rounding hides any noise below half a count.
    least_noise_ = whole_counts ? 0.5F : 1e-4F * std::abs(median(row(dark.mean, band)));
    noise_ = std::max(least_noise_, median(row(dark.deviation, band)));
    std::vector<float> sizes = offsets_;
    for (float& size : sizes) size = std::abs(size);
    widest_offset_ =
        sigmas * std::max({2 * least_noise_, noise_, kDeviationPerMedian * median(sizes)});
  }

  float noise() const { return noise_; }

  Defect judge(std::size_t sample) const {
    const std::size_t lines = dark_.header.lines;
    if (offsets_[sample] > widest_offset_) return Defect::hot;
    if (!(offsets_[sample] >= -widest_offset_)) return Defect::dead;
    if (lines >= kLinesToJudgeNoise && dark_.deviation(band_, sample) > kNoisyFactor * noise_)
      return Defect::noisy;
    const bool should_vary = lines >= kLinesToJudgeStuck && noise_ > 2 * least_noise_;
    const bool varies = dark_.lowest(band_, sample) < dark_.highest(band_, sample);
    return should_vary && !varies ? Defect::dead : Defect::none;
  }

 private:
  const Exposure& dark_;
  std::size_t band_;
  std::vector<float> offsets_;
  float least_noise_ = 0;
  float noise_ = 0;
  float widest_offset_ = 0;
};

/// The same band in the light.
class LitBand {
 public:
  LitBand(const Exposure& dark, const Exposure& lit, std::size_t band, float faintest,
          float saturation)
      : mean_(row(lit.mean, band)),
        deviation_(row(lit.deviation, band)),
        response_(difference(mean_, row(dark.mean, band))),
        usual_(local_medians(response_)),
        faintest_(faintest),
        saturation_(saturation) {}

  Defect judge(std::size_t sample) const {
    if (!(usual_[sample] > faintest_)) return Defect::unlit;
    if (!(response_[sample] >= kLeastResponse * usual_[sample])) return Defect::dead;
    if (response_[sample] > kMostResponse * usual_[sample]) return Defect::hot;
    return mean_[sample] + deviation_[sample] >= saturation_ ? Defect::saturated : Defect::none;
  }

 private:
  Row mean_;
  Row deviation_;
  std::vector<float> response_;
  std::vector<float> usual_;
  float faintest_;
  float saturation_;
};

/// A band is bad if a quarter of it is. Samples that see little in any band, such as those beyond
/// the ends of the slit, do not count.
std::vector<std::size_t> find_bad_bands(const kernels::Matrix<Defect>& elements) {
  std::vector<std::size_t> good(elements.cols());
  for (std::size_t i = 0; i < elements.flat().size(); ++i) {
    good[i % good.size()] += elements.flat()[i] == Defect::none ? 1 : 0;
  }
  const std::size_t best = std::ranges::max(good);
  std::vector<std::size_t> bands;
  for (std::size_t band = 0; band < elements.rows(); ++band) {
    std::size_t seeing = 0;
    std::size_t bad = 0;
    for (std::size_t sample = 0; sample < good.size(); ++sample) {
      if (2 * good[sample] < best) continue;
      ++seeing;
      bad += elements(band, sample) != Defect::none ? 1 : 0;
    }
    if (4 * bad > seeing) bands.push_back(band + 1);
  }
  return bands;
}

bool is_blind(const Defects& defects, std::size_t sample) {
  int run = 0;
  bool sees = false;
  for (std::size_t band = 0; band < defects.elements.rows(); ++band) {
    if (std::ranges::binary_search(defects.bad_bands, band + 1)) continue;
    run = defects.elements(band, sample) == Defect::none ? 0 : run + 1;
    sees = sees || run == 0;
    if (run > kernels::kLongestRepair) return true;
  }
  return !sees;
}

}  // namespace

float median(std::span<const float> values) {
  std::vector<float> numbers(values.begin(), values.end());
  std::erase_if(numbers, [](float value) { return std::isnan(value); });
  if (numbers.empty()) return std::nanf("");
  const auto middle = numbers.begin() + std::ssize(numbers) / 2;
  std::ranges::nth_element(numbers, middle);
  return *middle;
}

Defects find_defects(const Exposure& dark, const Exposure* lit, const DefectOptions& options) {
  const auto sigmas = static_cast<float>(options.sigmas);
  const auto saturation = static_cast<float>(
      options.saturation.value_or(lit != nullptr ? apparent_saturation(*lit) : 0));
  Defects defects{{dark.mean.rows(), dark.mean.cols()}, {}};
  for (std::size_t band = 0; band < dark.mean.rows(); ++band) {
    const DarkBand shut(dark, band, sigmas);
    std::optional<LitBand> open;
    if (lit != nullptr) open.emplace(dark, *lit, band, sigmas * shut.noise(), saturation);
    for (std::size_t sample = 0; sample < dark.mean.cols(); ++sample) {
      const Defect defect = shut.judge(sample);
      defects.elements(band, sample) =
          defect == Defect::none && open ? open->judge(sample) : defect;
    }
  }
  defects.bad_bands = find_bad_bands(defects.elements);
  for (std::size_t sample = 0; sample < dark.mean.cols(); ++sample) {
    defects.blind_samples += is_blind(defects, sample) ? 1 : 0;
  }
  return defects;
}

Frame flat_field_gain(const Exposure& dark, const Exposure& lit, const Defects& defects) {
  Frame gain(dark.mean.rows(), dark.mean.cols());
  for (std::size_t band = 0; band < gain.rows(); ++band) {
    std::vector<float> response = difference(row(lit.mean, band), row(dark.mean, band));
    for (std::size_t sample = 0; sample < gain.cols(); ++sample) {
      if (defects.elements(band, sample) != Defect::none) response[sample] = std::nanf("");
    }
    const float usual = median(response);
    for (std::size_t sample = 0; sample < gain.cols(); ++sample) {
      gain(band, sample) = std::isnan(response[sample]) ? 0 : usual / response[sample];
    }
  }
  return gain;
}

}  // namespace swathe::ground
