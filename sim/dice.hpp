#pragma once

#include <cmath>
#include <cstdint>

namespace swathe::sim {

enum class Purpose : std::uint64_t { spectrum, field, crop_rotation, pixel, cloud };

/// SplitMix64 (Steele, Lea and Flood 2014). It starts at no cost, so each pixel can have its own.
class Dice {
 public:
  Dice(std::uint64_t seed, Purpose purpose, std::uint64_t index) : state_(seed) {
    state_ = next() + static_cast<std::uint64_t>(purpose);
    state_ = next() + index;
    state_ = next();
  }

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31U;
  }

  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(next() >> 11U) * 0x1p-53;
  }

  /// Nearly normal, with mean 0 and variance 1: the sum of four even draws.
  double normal() {
    const std::uint64_t bits = next();
    const std::uint64_t sum =
        (bits & 0xFFFFU) + (bits >> 16U & 0xFFFFU) + (bits >> 32U & 0xFFFFU) + (bits >> 48U);
    return (static_cast<double>(sum) / 0xFFFF - 2) * std::sqrt(3.0);
  }

 private:
  std::uint64_t state_;
};

}  // namespace swathe::sim
