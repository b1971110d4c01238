#include "pipeline/spectra/band_table.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "hal/spectra/spectrum.hpp"
#include "pipeline/model/conditioning.hpp"
#include "pipeline/model/preview_codebook.hpp"

namespace swathe::pipeline {

double BandTable::bin_wavelength_nm(std::size_t bin) const {
  const auto members =
      std::span(wavelengths_nm).subspan(bin * binning, std::min(binning, bands - bin * binning));
  return std::reduce(members.begin(), members.end()) / static_cast<double>(members.size());
}

double BandTable::width_nm(std::size_t band) const {
  // Wider ones are left from a header whose wavelengths were in micrometres.
  constexpr double kWidestNm = 500;
  if (!fwhm_nm.empty() && fwhm_nm[band] > 0 && fwhm_nm[band] <= kWidestNm) return fwhm_nm[band];
  // The nearer neighbour, since the other may lie beyond a gap.
  const auto distance_to = [&](std::size_t other) {
    return other < bands ? std::abs(wavelengths_nm[other] - wavelengths_nm[band]) : HUGE_VAL;
  };
  return bands == 1 ? 0 : std::min(distance_to(band - 1), distance_to(band + 1));
}

void BandTable::set_unit_by(std::span<const double> mean) {
  double sum = 0;
  is_reflectance = true;
  for (std::size_t bin = 0; bin < bins(); ++bin) {
    if (!good_bins[bin]) continue;
    sum += std::abs(mean[bin]);
    is_reflectance = is_reflectance && mean[bin] <= hal::kHighestReflectance;
  }
  mean_value = sum / std::max(static_cast<double>(std::ranges::count(good_bins, true)), 1.0);
}

BandTable band_table(const hal::SensorInfo& sensor) {
  BandTable table{sensor.format.bands, sensor.wavelengths_nm, sensor.fwhm_nm, 1, sensor.bad_bands};
  table.good_bins.resize(table.bands);
  table.good_bins.flip();
  return table;
}

BandTable band_table(const hal::SensorInfo& sensor, const Model& model) {
  const std::vector<FittedStage>& stages = model.tiers.front().stages;
  const FittedStage& prepare = stages.front();
  const kernels::Conditioning conditioning =
      conditioning_of(prepare, sensor.format.samples, sensor.format.bands);
  BandTable table = band_table(sensor);
  if (table.wavelengths_nm.empty()) table.wavelengths_nm = model.bands.wavelengths_nm;
  table.binning = conditioning.binning;
  table.good_bins.assign(conditioning.bins(table.bands), false);
  for (std::size_t band = 0; band < table.bands; ++band) {
    const std::size_t bin = band / table.binning;
    if ((conditioning.bad_bands.empty() || conditioning.bad_bands[band] == 0) &&
        (conditioning.unused_bins.empty() || conditioning.unused_bins[bin] == 0))
      table.good_bins[bin] = true;
  }

  // The preview keeps the training scene's mean as it was calibrated, and not normalised.
  const auto preview = std::ranges::find(stages, kPreviewStage, &FittedStage::name);
  if (preview != stages.end()) {
    const auto mean = preview->array("mean", table.bins(), 1).flat();
    table.set_unit_by(std::vector<double>(mean.begin(), mean.end()));
  }
  const bool has_floats = sensor.format.type == hal::SampleType::float32 ||
                          sensor.format.type == hal::SampleType::float64;
  if (prepare.arrays.contains("white")) table.is_reflectance = true;
  if (!has_floats && conditioning.gain.rows == 0 && conditioning.scale.empty())
    table.is_reflectance = false;
  return table;
}

void require_same_table(const BandTable& flown, const BandTable& next) {
  kernels::require(flown.good_bins == next.good_bins && flown.is_reflectance == next.is_reflectance,
                   "the new model has other bands or units, and this flight's targets and indices "
                   "are fitted to the old ones");
}

}  // namespace swathe::pipeline
