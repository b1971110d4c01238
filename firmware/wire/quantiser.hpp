#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace swathe::firmware {

/// Turns values into whole levels and back, to within a maximum error.
template <class T>
class Quantiser;

/// Levels count steps of 2 * error + 1 from the type's lowest value.
template <std::integral T>
class Quantiser<T> {
 public:
  explicit Quantiser(double max_error)
      : error_(static_cast<std::uint64_t>(std::min(max_error, 0x1p52))) {}

  std::uint64_t level(T value) const { return above_lowest(value) / (2 * error_ + 1); }
  T value(std::uint64_t level) const {
    const std::uint64_t least = level * (2 * error_ + 1);
    const std::uint64_t room = above_lowest(std::numeric_limits<T>::max()) - least;
    return static_cast<T>(least + std::min(error_, room) + kLowest);
  }
  bool keeps_bound(T /*value*/) const { return true; }

 private:
  static constexpr auto kLowest = static_cast<std::uint64_t>(std::numeric_limits<T>::min());
  static std::uint64_t above_lowest(T value) { return static_cast<std::uint64_t>(value) - kLowest; }

  std::uint64_t error_;
};

/// Levels count steps of twice the error from 0. With no error, they are the values' bits.
template <std::floating_point T>
class Quantiser<T> {
 public:
  explicit Quantiser(double max_error) : error_(max_error) {}

  std::uint64_t level(T value) const {
    if (error_ == 0) return std::bit_cast<Bits>(value);
    const double steps = value / (2 * error_);
    return std::abs(steps) < 0x1p52 ? static_cast<std::uint64_t>(std::llround(steps)) : 0;
  }
  T value(std::uint64_t level) const {
    if (error_ == 0) return std::bit_cast<T>(static_cast<Bits>(level));
    constexpr double kLargest = std::numeric_limits<T>::max();
    const double exact = static_cast<double>(static_cast<std::int64_t>(level)) * (2 * error_);
    return static_cast<T>(std::clamp(exact, -kLargest, kLargest));
  }
  /// False for what is not finite or is very large, and where rounding oversteps the bound.
  bool keeps_bound(T original) const {
    return error_ == 0 || std::abs(double{value(level(original))} - original) < error_;
  }

 private:
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

  double error_;
};

}  // namespace swathe::firmware
