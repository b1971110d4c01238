#include "firmware/capture/simulated_exposure.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "hal/formats/samples.hpp"
#include "hal/sensor/full_scale.hpp"
#include "pipeline/model/conditioning.hpp"

namespace swathe::firmware {
namespace {

constexpr double kAssumedExposureUs = 2500;

}  // namespace

SimulatedExposure::SimulatedExposure(std::unique_ptr<hal::LineSensor> sensor,
                                     const pipeline::Model& model, double mission_ms)
    : sensor_(std::move(sensor)),
      usual_us_(sensor_->usual_exposure_us().value_or(mission_ms > 0 ? 1000 * mission_ms
                                                                     : kAssumedExposureUs)) {
  const hal::LineFormat& format = info().format;
  const kernels::Conditioning conditioning =
      pipeline::conditioning_of(model, format.samples, format.bands);
  dark_ = kernels::Matrix<float>(conditioning.dark.rows, conditioning.dark.cols);
  std::ranges::copy(conditioning.dark.flat(), dark_.flat().begin());
  if (std::isfinite(conditioning.saturation)) saturation_ = conditioning.saturation;
}

double SimulatedExposure::set_exposure_us(double exposure_us) {
  relative_exposure_ = static_cast<float>(exposure_us / usual_us_);
  return exposure_us;
}

hal::ReadStatus SimulatedExposure::read(std::span<std::byte> bytes, hal::LineInfo& line,
                                        std::chrono::nanoseconds timeout) {
  const hal::ReadStatus status = sensor_->read(bytes, line, timeout);
  const float wanted = relative_exposure_;
  if (status != hal::ReadStatus::line || !line.valid || wanted == 0) return status;
  if (wanted != line.relative_exposure) scale(bytes, wanted / line.relative_exposure);
  line.relative_exposure = wanted;
  return status;
}

void SimulatedExposure::scale(std::span<std::byte> bytes, float factor) {
  const hal::LineFormat& format = info().format;
  if (hal::is_packed(format.type)) {
    unpacked_.resize(format.values());
    hal::unpack_values(format.type, bytes, unpacked_);
    scale_as<std::uint16_t>(std::as_writable_bytes(std::span(unpacked_)), factor);
    return hal::pack_values(format.type, unpacked_, bytes);
  }
  using Self = SimulatedExposure;
  // In the order of SampleType.
  constexpr std::array kScalers{&Self::scale_as<std::uint8_t>,  &Self::scale_as<std::int16_t>,
                                &Self::scale_as<std::uint16_t>, &Self::scale_as<std::int32_t>,
                                &Self::scale_as<std::uint32_t>, &Self::scale_as<std::int64_t>,
                                &Self::scale_as<std::uint64_t>, &Self::scale_as<float>,
                                &Self::scale_as<double>};
  (this->*kScalers[static_cast<std::size_t>(format.type)])(bytes, factor);
}

template <class Stored>
void SimulatedExposure::scale_as(std::span<std::byte> bytes, float factor) {
  const hal::LineFormat& format = info().format;
  const auto value_at = [&](std::size_t index) -> std::optional<double> {
    Stored stored{};
    std::memcpy(&stored, &bytes[index * sizeof stored], sizeof stored);
    const auto value = static_cast<double>(stored);
    const bool is_data = value != info().no_data && kernels::is_usable(static_cast<float>(value));
    return is_data ? std::optional(value) : std::nullopt;
  };
  for (std::size_t index = 0; index < format.values(); ++index)
    highest_ = std::max(highest_, static_cast<float>(value_at(index).value_or(0)));

  const float full_scale = hal::likely_full_scale(format.type, highest_);
  // Reflectances have no end that could be told from a bright pixel, unless the mission states one.
  double ceiling = hal::is_full_scale(full_scale) ? full_scale : HUGE_VAL;
  if (saturation_) ceiling = std::is_integral_v<Stored> ? std::ceil(*saturation_) : *saturation_;
  const double most = hal::is_packed(format.type)
                          ? 4095
                          : std::min(static_cast<double>(std::numeric_limits<Stored>::max()), 1e18);
  ceiling = std::min(ceiling, most);
  const double floor = std::is_signed_v<Stored> ? -most : 0;

  const bool has_band_rows = format.orientation == hal::Orientation::band_rows;
  for (std::size_t index = 0; index < format.values(); ++index) {
    const std::optional<double> value = value_at(index);
    if (!value) continue;
    const std::size_t band = has_band_rows ? index / format.samples : index % format.bands;
    const std::size_t sample = has_band_rows ? index % format.samples : index / format.bands;
    const double dark = kernels::frame_value(dark_.view(), band, sample, 0);
    const double scaled = std::max(std::min(dark + (*value - dark) * factor, ceiling), floor);
    const auto stored =
        static_cast<Stored>(std::is_integral_v<Stored> ? std::round(scaled) : scaled);
    std::memcpy(&bytes[index * sizeof stored], &stored, sizeof stored);
  }
}

}  // namespace swathe::firmware
