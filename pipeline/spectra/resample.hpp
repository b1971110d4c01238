#pragma once

#include <vector>

#include "hal/spectra/spectrum.hpp"
#include "pipeline/spectra/band_table.hpp"

namespace swathe::pipeline {

/// A target as the scene's sensor would see it: a value for each bin, and NaN for one that is bad
/// or that the spectrum does not cover. Throws std::invalid_argument, with the reason, if it covers
/// too few, or is in another unit than the scene.
std::vector<float> resample_target(const hal::Spectrum& spectrum, const BandTable& table);

/// The same for a flight, which calibrates a raw pixel of its own camera as it does any other.
std::vector<float> resample_target(const hal::Spectrum& spectrum, const hal::SensorInfo& sensor,
                                   const Model& model);

}  // namespace swathe::pipeline
