#include "hal/line/place.hpp"

#include <cmath>

namespace swathe::hal {

Point Affine::operator()(Point point) const {
  const auto [x, x_across, x_down, y, y_across, y_down] = terms;
  return {x + point.x * x_across + point.y * x_down, y + point.x * y_across + point.y * y_down};
}

bool Affine::is_invertible() const {
  const auto [x, x_across, x_down, y, y_across, y_down] = terms;
  return std::isfinite(x + y) && std::isnormal(x_across * y_down - x_down * y_across);
}

Affine Affine::inverse() const {
  const auto [x, x_across, x_down, y, y_across, y_down] = terms;
  const double area = x_across * y_down - x_down * y_across;
  const Affine linear{{0, y_down / area, -x_down / area, 0, -y_across / area, x_across / area}};
  return linear * Affine{{-x, 1, 0, -y, 0, 1}};
}

Affine operator*(const Affine& second, const Affine& first) {
  const auto& a = second.terms;
  const auto& b = first.terms;
  const Point origin = second({b[0], b[3]});
  return {{origin.x, a[1] * b[1] + a[2] * b[4], a[1] * b[2] + a[2] * b[5], origin.y,
           a[4] * b[1] + a[5] * b[4], a[4] * b[2] + a[5] * b[5]}};
}

}  // namespace swathe::hal
