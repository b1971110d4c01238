#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "hal/pose/mavlink.hpp"

namespace swathe::hal {

/// A rotation. Its length does not matter.
struct Quaternion {
  double w = 1;
  double x = 0;
  double y = 0;
  double z = 0;

  /// The one that follows a message's time.
  static Quaternion of(const mavlink::Message& message) {
    return {message.get<float>(4), message.get<float>(8), message.get<float>(12),
            message.get<float>(16)};
  }

  /// This rotation, and then a quarter turn upwards about its own Y axis.
  Quaternion pitched_up() const { return {w - y, x - z, y + w, z + x}; }

  /// Roll, pitch and yaw. They are NaN for a quaternion of zeros.
  std::array<double, 3> euler_angles() const {
    const double scale = 2 / (w * w + x * x + y * y + z * z);
    return {std::atan2(scale * (w * x + y * z), 1 - scale * (x * x + y * y)),
            std::asin(std::clamp(scale * (w * y - z * x), -1.0, 1.0)),
            std::atan2(scale * (w * z + x * y), 1 - scale * (y * y + z * z))};
  }
};

}  // namespace swathe::hal
