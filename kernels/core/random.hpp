#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <utility>

namespace swathe::kernels {

/// Seeded random numbers that are the same with every standard library, which the standard's
/// distributions do not promise.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// From 0 to `bound` - 1.
  std::size_t below(std::size_t bound) { return engine_() % bound; }
  /// From 0 up to, but not including, 1.
  double uniform() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }

  template <class T>
  void shuffle(std::span<T> items) {
    for (std::size_t left = items.size(); left > 1; --left)
      std::swap(items[left - 1], items[below(left)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace swathe::kernels
