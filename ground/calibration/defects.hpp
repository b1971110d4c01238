#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ground/calibration/exposure.hpp"

namespace swathe::ground {

/// What is wrong with an element. The numbers are those of the bad-element frame.
enum class Defect : std::uint8_t { none, dead, hot, noisy, saturated, unlit };
inline constexpr auto kDefectNames =
    std::to_array<std::string_view>({"good", "dead", "hot", "noisy", "saturated", "unlit"});

struct DefectOptions {
  double sigmas = 8;                      ///< How far from its neighbours a dark level may lie.
  std::optional<double> saturation = {};  ///< By default it is read from the lit capture.
};

struct Defects {
  kernels::Matrix<Defect> elements;    ///< Laid out as a frame.
  std::vector<std::size_t> bad_bands;  ///< From 1: those with too few good elements to keep.
  /// How many samples have more bad elements in a row than a flight repairs.
  std::size_t blind_samples = 0;
};

/// Compares each element with the median of its neighbours in the same band. `lit` is a capture of
/// an even surface, of the same shape as `dark`, or null.
Defects find_defects(const Exposure& dark, const Exposure* lit, const DefectOptions& options);

/// Factors that bring each element's response to the median of its band; 0 for a bad element.
Frame flat_field_gain(const Exposure& dark, const Exposure& lit, const Defects& defects);

/// Of the values that are numbers; NaN if there are none.
float median(std::span<const float> values);

}  // namespace swathe::ground
