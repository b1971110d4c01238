#include "firmware/health/exposure.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "hal/formats/samples.hpp"
#include "hal/sensor/full_scale.hpp"
#include "kernels/core/require.hpp"
#include "pipeline/model/conditioning.hpp"

namespace swathe::firmware {
namespace {

/// On average, for each line that goes by.
constexpr std::size_t kValuesLookedAt = 1024;
constexpr std::chrono::milliseconds kLongestUnseen{250};
/// The mean reaches back about as far as the shorter of these, so that a glint does not count.
constexpr double kMeanLines = 64;
constexpr std::chrono::seconds kMeanTime{2};
constexpr std::uint64_t kLeastPixelsJudged = 1024;

constexpr double kDegradedShare = 0.1;
constexpr double kFailedShare = 0.5;
/// A scene can hold any share of no data, but not only that.
constexpr double kBlindShare = 0.95;

}  // namespace

ExposureMonitor::ExposureMonitor(const hal::SensorInfo& sensor, const pipeline::Model& model)
    : format_(sensor.format),
      no_data_(sensor.no_data),
      is_live_(sensor.source.empty()),
      pixels_(format_.values()),
      line_step_(std::max<std::size_t>(format_.values() / kValuesLookedAt, 1)) {
  const kernels::Conditioning conditioning =
      pipeline::conditioning_of(model, format_.samples, format_.bands);
  if (std::isfinite(conditioning.saturation)) saturation_ = conditioning.saturation;
  if (!conditioning.levels.empty()) repairable_bands_ = kernels::kLongestRepair;
  for (std::size_t band = 0; band < format_.bands; ++band) {
    if (conditioning.bad_bands.empty() || conditioning.bad_bands[band] == 0) bands_.push_back(band);
  }
}

void ExposureMonitor::see_line(std::span<const std::byte> bytes, std::chrono::nanoseconds time) {
  const std::chrono::duration<double> since_look = time - last_look_;
  if (++lines_since_look_ < line_step_ && since_look < kLongestUnseen && looks_ > 0) return;
  const auto lines = static_cast<double>(std::exchange(lines_since_look_, 0));
  last_look_ = time;

  const double recency = std::min(0.5, std::max(lines / kMeanLines, since_look / kMeanTime));
  const double weight = std::max(recency, 1 / static_cast<double>(++looks_));
  const Shares shares = measure(bytes);
  mean_.saturated += weight * (shares.saturated - mean_.saturated);
  mean_.empty += weight * (shares.empty - mean_.empty);
  for (std::size_t step = 0; step < kSteps; ++step)
    mean_.histogram[step] += weight * (shares.histogram[step] - mean_.histogram[step]);
  publish();
  if (looks_ * format_.samples >= kLeastPixelsJudged) judge();
}

void ExposureMonitor::publish() {
  const std::scoped_lock lock(mutex_);
  published_mean_ = mean_;
  published_full_scale_ = full_scale_;
}

std::optional<Exposure> ExposureMonitor::exposure() const {
  const std::scoped_lock lock(mutex_);
  if (published_full_scale_ <= 0) return {};
  Exposure exposure{
      .full_scale = published_full_scale_,
      .saturated_share = static_cast<float>(std::min(published_mean_.saturated, 1.0))};
  for (const double share : published_mean_.histogram)
    exposure.histogram.push_back(static_cast<std::uint32_t>(std::lround(1000 * share)));
  return exposure;
}

ExposureMonitor::Shares ExposureMonitor::measure(std::span<const std::byte> bytes) {
  hal::decode_line(format_, bytes, no_data_, pixels_);
  const auto spectrum_at = [this](std::size_t sample) {
    return std::span(pixels_).subspan(sample * format_.bands, format_.bands);
  };
  float highest = 0;
  for (std::size_t sample = 0; sample < format_.samples; ++sample) {
    for (const std::size_t band : bands_) {
      if (kernels::is_usable(spectrum_at(sample)[band]))
        highest = std::max(highest, spectrum_at(sample)[band]);
    }
  }
  std::optional<float> ceiling = saturation_;
  if (!ceiling && hal::is_full_scale(highest)) ceiling = highest;
  highest_ = std::max(highest_, highest);
  // A converter of 10 bits shows only where it saturates.
  const bool has_hit_its_end = ceiling == highest_ && ceiling > 255;
  full_scale_ = saturation_.value_or(
      has_hit_its_end ? highest_ : hal::likely_full_scale(format_.type, highest_));

  Shares shares{.histogram = histogram()};
  const double pixel_share = 1 / static_cast<double>(format_.samples);
  for (std::size_t sample = 0; sample < format_.samples; ++sample) {
    const std::span<const float> spectrum = spectrum_at(sample);
    const auto is_saturated = [&](std::size_t band) {
      return ceiling && spectrum[band] >= *ceiling;
    };
    const auto is_empty = [&](std::size_t band) {
      return spectrum[band] == 0 || !kernels::is_usable(spectrum[band]);
    };
    if (static_cast<std::size_t>(std::ranges::count_if(bands_, is_saturated)) > repairable_bands_)
      shares.saturated += pixel_share;
    if (std::ranges::all_of(bands_, is_empty)) shares.empty += pixel_share;
  }
  return shares;
}

ExposureMonitor::Histogram ExposureMonitor::histogram() const {
  Histogram steps{};
  if (full_scale_ <= 0) return steps;
  const float steps_per_count = kSteps / full_scale_;
  double count = 0;
  for (std::size_t first = 0; first < pixels_.size(); first += format_.bands) {
    for (const std::size_t band : bands_) {
      const float value = pixels_[first + band];
      if (!kernels::is_usable(value)) continue;
      ++steps[static_cast<std::size_t>(std::clamp<float>(value * steps_per_count, 0, kSteps - 1))];
      ++count;
    }
  }
  for (double& step : steps) step /= std::max(count, 1.0);
  return steps;
}

void ExposureMonitor::judge() {
  const auto percent = [](double share) { return std::lround(100 * share); };
  if (mean_.saturated > kDegradedShare) {
    condition_.set(
        mean_.saturated > kFailedShare ? hal::PartState::failed : hal::PartState::degraded,
        "overexposed",
        kernels::join_text(percent(mean_.saturated), "% of the pixels are saturated, and ",
                           saturation_ ? "become no data" : "may be labelled wrongly",
                           "; lower the camera's exposure or gain"));
  } else if (is_live_ && mean_.empty > kBlindShare) {
    condition_.set(
        hal::PartState::failed, "no_data",
        kernels::join_text(percent(mean_.empty),
                           "% of the pixels hold nothing; check the lens and the shutter"));
  } else {
    condition_.set(hal::PartState::good);
  }
}

}  // namespace swathe::firmware
