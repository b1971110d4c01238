#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "kernels/spectral/band_math.hpp"

namespace swathe::pipeline {

inline constexpr std::size_t kMostExpressionBytes = 1024;

struct ChosenBand {
  std::uint16_t column = 0;  ///< Where the program will find its value.
  double wavelength_nm = 0;
};

/// Gives the band for a wavelength, or throws std::invalid_argument.
using ChooseBand = std::function<ChosenBand(double wavelength_nm)>;

/// Compiles arithmetic such as "(R800 - R670) / (R800 + R670)". docs/indices.md has the grammar.
/// Throws std::invalid_argument with the place and the cause.
kernels::BandProgram compile_expression(std::string_view text, const ChooseBand& choose_band);

}  // namespace swathe::pipeline
