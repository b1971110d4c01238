#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "kernels/core/portable.hpp"

namespace swathe::kernels {

inline constexpr float kLog2OfE = 1.44269504F;

struct ScalarFma {
  SWATHE_HOST_DEVICE float operator()(float a, float b, float c) const { return fmaf(a, b, c); }
};

/// 2 to a power from -60 to 0, within 3e-7 of its value. Other powers are clamped, and NaN counts
/// as the lowest. Unlike the libraries' exponentials it rounds alike on both back ends.
///
/// `Real` is float, or a vector of floats with `Bits` and `Fma` to suit.
template <class Real = float, class Bits = std::int32_t, class Fma = ScalarFma>
SWATHE_HOST_DEVICE inline Real decay(Real power) {
  // Adding this leaves the nearest whole number in a float's lowest bits.
  constexpr float kRounder = 12582912.0F;
  constexpr std::int32_t kRounderBits = 0x4B400000;
  const Fma fused;
  const Real zero{};
  const Real lowest = zero - 60.0F;
  power = power > lowest ? power : lowest;
  power = power < zero ? power : zero;
  const Real rounded = power + kRounder;
  const Real rest = power - (rounded - kRounder);
  Real value = fused(zero + 1.32764713e-3F, rest, zero + 9.67554133e-3F);
  value = fused(value, rest, zero + 5.55071327e-2F);
  value = fused(value, rest, zero + 2.40221197e-1F);
  value = fused(value, rest, zero + 6.93146967e-1F);
  value = fused(value, rest, zero + 1.00000007F);

  Bits bits;
  memcpy(&bits, &rounded, sizeof bits);
  bits = (bits - (kRounderBits - 127)) << 23;
  Real scale;
  memcpy(&scale, &bits, sizeof scale);
  return value * scale;
}

}  // namespace swathe::kernels
