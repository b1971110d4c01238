#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/core/views.hpp"

namespace swathe::firmware {

/// Whole numbers with a row for each band. All arithmetic on them wraps, so a poor prediction costs
/// bytes and never exactness.
using Levels = kernels::MatrixView<std::uint64_t>;

/// Guesses a band's level from the same pixel's three bands before.
struct BandPredictor {
  static constexpr unsigned kFractionBits = 16;

  std::array<std::int64_t, 3> weights{};  ///< The nearest band first.
  std::int64_t offset = 0;

  /// By least squares.
  static BandPredictor fit(Levels levels, std::size_t band);

  std::uint64_t predict(Levels levels, std::size_t band, std::size_t pixel) const {
    std::uint64_t sum = 0;
    for (std::size_t back = 0; back < weights.size() && back < band; ++back)
      sum += static_cast<std::uint64_t>(weights[back]) * levels(band - 1 - back, pixel);
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(sum) >> kFractionBits) +
           static_cast<std::uint64_t>(offset);
  }
};

}  // namespace swathe::firmware
