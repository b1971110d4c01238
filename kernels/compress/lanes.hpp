#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "kernels/core/portable.hpp"

// The arithmetic is written once, for any `Lanes`: one band in 64 bits, one band in 32 bits, or a
// CPU vector with a band in each lane. Each has the types Int and Unsigned, `load`, and
// `log2_ratio`, the largest k with divisor * 2^k <= value (anything below 1 if there is none).
namespace swathe::kernels::ccsds123 {

/// Holds every step of every stream.
struct WideLane {
  using Int = std::int64_t;
  using Unsigned = std::uint64_t;

  SWATHE_HOST_DEVICE static Int load(const auto* source) { return *source; }

  SWATHE_HOST_DEVICE static Int log2_ratio(Int value, int divisor) {
    if (value < divisor) return 0;
    const int most = leading_zeros(divisor) - leading_zeros(value);
    return Int{divisor} << most > value ? most - 1 : most;
  }

  SWATHE_HOST_DEVICE static int leading_zeros(Int value) {
#ifdef __CUDA_ARCH__
    return __clzll(value);
#else
    return std::countl_zero(static_cast<Unsigned>(value));
#endif
  }
};

/// The bits of two floats differ by their ratio's exponent, and integers below 2^24 are exact.
inline constexpr int kMantissaBits = 23;

SWATHE_HOST_DEVICE inline std::int32_t float_bits(std::int32_t value) {
  const auto real = static_cast<float>(value);
  std::int32_t bits = 0;
  std::memcpy(&bits, &real, sizeof bits);
  return bits;
}

struct NarrowLane {
  using Int = std::int32_t;
  using Unsigned = std::uint32_t;

  SWATHE_HOST_DEVICE static Int load(const Int* source) { return *source; }

  SWATHE_HOST_DEVICE static Int log2_ratio(Int value, int divisor) {
    return (float_bits(value) - float_bits(divisor)) >> kMantissaBits;
  }
};

template <class Int>
SWATHE_HOST_DEVICE Int lesser(Int a, Int b) {
  return a < b ? a : b;
}

template <class Int>
SWATHE_HOST_DEVICE Int greater(Int a, Int b) {
  return a > b ? a : b;
}

/// The bounds are scalars, even where `value` is a vector.
template <class Int, class Bound>
SWATHE_HOST_DEVICE Int clip(Int value, Bound least, Bound most) {
  return lesser<Int>(greater<Int>(value, Int{} + least), Int{} + most);
}

}  // namespace swathe::kernels::ccsds123
