#pragma once

#include <cstddef>
#include <cstdint>

namespace swathe::sim {

/// Generated cloud: smooth random patches with soft edges, and no shadows.
class Clouds {
 public:
  /// `share` of an endless scene lies under cloud. `size` is that of a typical patch, in pixels.
  Clouds(double share, double size, std::uint64_t seed);

  /// From 0 to 1: how much of the ground is hidden.
  double opacity(std::size_t line, std::size_t sample) const;

 private:
  double thickness(double line, double sample) const;

  double size_;
  std::uint64_t seed_;
  double edge_ = 0;  ///< The thickness at which half of the ground is hidden.
};

}  // namespace swathe::sim
