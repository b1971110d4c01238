#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "hal/line/line_format.hpp"

namespace swathe::hal {

/// Whether a converter of 8 to 16 bits ends at this value, in the word's low bits or its high ones.
inline bool is_full_scale(float value) {
  constexpr std::array kFullScales{255.F,   1023.F,  4095.F,  16383.F, 32767.F,
                                   65472.F, 65520.F, 65532.F, 65535.F};
  return std::ranges::count(kFullScales, value) > 0;
}

/// Where a camera's values probably end, given the highest so far. For values that are no
/// converter's counts, such as reflectances, it is the next power of two.
inline float likely_full_scale(SampleType type, float highest) {
  if (type == SampleType::uint8) return 255;
  const bool is_real = type == SampleType::float32 || type == SampleType::float64;
  const bool is_counts = highest <= 65535 && (!is_real || highest > 255);
  if (!is_counts) return std::exp2(std::ceil(std::log2(std::max(highest, 1.F))));
  for (const float full_scale : {4095.F, 16383.F, type == SampleType::int16 ? 32767.F : 16383.F}) {
    if (highest <= full_scale) return full_scale;
  }
  return 65535;
}

}  // namespace swathe::hal
