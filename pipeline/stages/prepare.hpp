#pragma once

#include <cstddef>
#include <string_view>

#include "kernels/spectral/conditioning.hpp"
#include "pipeline/runtime/loaded_stage.hpp"

namespace swathe::pipeline {

inline constexpr std::string_view kPrepareStage = "prepare";

/// A prepare stage's conditioning, checked for lines of this size. The views lie in host memory.
kernels::Conditioning conditioning_of(const FittedStage& prepare, std::size_t samples,
                                      std::size_t bands);

/// The same with its views in the executor's memory, and unchecked.
kernels::Conditioning conditioning_of(const LoadedStage& prepare);

/// The swath that a prepare stage's calibration frames were made for, or 1 if it suits any.
std::size_t calibrated_samples(const FittedStage& prepare);

}  // namespace swathe::pipeline
