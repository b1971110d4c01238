#include "firmware/health/exposure.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "hal/formats/samples.hpp"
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

/// Whether a converter of 8 to 16 bits ends at this value, in the word's low bits or its high ones.
bool is_full_scale(float value) {
  constexpr std::array kFullScales{255.F,   1023.F,  4095.F,  16383.F, 32767.F,
                                   65472.F, 65520.F, 65532.F, 65535.F};
  return std::ranges::count(kFullScales, value) > 0;
}

kernels::Conditioning conditioning_in(const pipeline::Model& model, const hal::LineFormat& format) {
  const pipeline::FittedStage& first = model.tiers.front().stages.front();
  if (first.name != pipeline::kPrepareStage) return {};
  return pipeline::conditioning_of(first, format.samples, format.bands);
}

}  // namespace

ExposureMonitor::ExposureMonitor(const hal::SensorInfo& sensor, const pipeline::Model& model)
    : format_(sensor.format),
      no_data_(sensor.no_data),
      is_live_(sensor.source.empty()),
      pixels_(format_.values()),
      line_step_(std::max<std::size_t>(format_.values() / kValuesLookedAt, 1)) {
  const kernels::Conditioning conditioning = conditioning_in(model, format_);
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
  if (looks_ * format_.samples >= kLeastPixelsJudged) judge();
}

ExposureMonitor::Shares ExposureMonitor::measure(std::span<const std::byte> bytes) {
  hal::decode_line(format_, bytes, no_data_, pixels_);
  const auto spectrum_at = [this](std::size_t sample) {
    return std::span(pixels_).subspan(sample * format_.bands, format_.bands);
  };
  std::optional<float> ceiling = saturation_;
  if (!ceiling) {
    float highest = 0;
    for (std::size_t sample = 0; sample < format_.samples; ++sample) {
      for (const std::size_t band : bands_) highest = std::max(highest, spectrum_at(sample)[band]);
    }
    if (is_full_scale(highest)) ceiling = highest;
  }

  Shares shares;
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
