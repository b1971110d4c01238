#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "hal/line/line_format.hpp"

namespace swathe::hal {

/// Snow, glints and a poor white reference take reflectance somewhat beyond 1.
inline constexpr float kHighestReflectance = 1.5F;

struct Spectrum {
  /// What a spectrum was before its cube's header scaled it, so that a flight can calibrate it.
  struct Pixel {
    std::vector<float> stored;
    std::size_t sample = 0;
    std::optional<LineFormat> format = {};  ///< Nothing for a line of the sensor being flown.
    float relative_exposure = 1;
  };

  std::string name;
  std::vector<double> wavelengths_nm = {};  ///< In the file's order. Empty where unknown.
  std::vector<float> values = {};           ///< NaN where missing.
  std::optional<Pixel> pixel = {};

  /// Files seldom say, but no other unit keeps a spectrum this low.
  bool looks_like_reflectance() const {
    return std::ranges::none_of(values, [](float value) { return value > kHighestReflectance; });
  }
};

}  // namespace swathe::hal
