#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>

#include "kernels/spectral/conditioning.hpp"
#include "pipeline/model/fitted_stage.hpp"

namespace swathe::pipeline {

struct Model;

inline constexpr std::string_view kPrepareStage = "prepare";

/// A prepare stage's conditioning, checked for lines of this size. The views lie in host memory.
kernels::Conditioning conditioning_of(const FittedStage& prepare, std::size_t samples,
                                      std::size_t bands);

/// That of a model's first stage, or none if that is another than Swathe's own.
kernels::Conditioning conditioning_of(const Model& model, std::size_t samples, std::size_t bands);

/// The same, with each view where `load` has put its bytes.
kernels::Conditioning loaded(kernels::Conditioning conditioning,
                             const std::function<const void*(std::span<const std::byte>)>& load);

/// Gives spectra in the calibration's units, for people: not normalised, and with every bin.
inline kernels::Conditioning calibration_alone(kernels::Conditioning conditioning) {
  conditioning.unused_bins = {};
  conditioning.normalisation = kernels::Normalisation::none;
  return conditioning;
}

/// The swath that a prepare stage's calibration frames were made for, or 1 if it suits any.
std::size_t calibrated_samples(const FittedStage& prepare);

}  // namespace swathe::pipeline
