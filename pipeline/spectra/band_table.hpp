#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "hal/sensor/line_sensor.hpp"
#include "pipeline/model/model.hpp"

namespace swathe::pipeline {

/// The bands of a scene's calibrated spectra, for whatever names them by wavelength.
struct BandTable {
  std::size_t bands = 0;
  std::vector<double> wavelengths_nm = {};  ///< Of the sensor's own bands. Empty where unknown.
  std::vector<double> fwhm_nm = {};         ///< Likewise.
  std::size_t binning = 1;
  std::vector<bool> good_bins = {};
  bool is_reflectance = false;
  std::optional<double> mean_value = {};

  std::size_t bins() const { return good_bins.size(); }
  double bin_wavelength_nm(std::size_t bin) const;
  /// The stated width, or else the distance between the bands there.
  double width_nm(std::size_t band) const;

  /// Judges the scene's unit by its mean spectrum.
  void set_unit_by(std::span<const double> mean);
};

/// For a sensor's values, converted by its header alone. The unit is left to be set.
BandTable band_table(const hal::SensorInfo& sensor);
/// For the spectra of a flight, whose model is calibrated for the sensor.
BandTable band_table(const hal::SensorInfo& sensor, const Model& model);

/// Throws std::invalid_argument unless what was fitted to the flight's bands suits the next
/// model's.
void require_same_table(const BandTable& flown, const BandTable& next);

}  // namespace swathe::pipeline
