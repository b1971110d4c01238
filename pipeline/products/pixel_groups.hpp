#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/core/views.hpp"
#include "pipeline/runtime/tile.hpp"

// What the products that report groups of pixels share.
namespace swathe::pipeline {

/// Clears the flags that touch `seed` and each other, with 8-connectivity, and gives their number.
std::size_t take_group(std::size_t seed, kernels::MatrixView<std::uint8_t> ungrouped);

/// A pixel as the sensor gave it.
std::vector<float> raw_spectrum(const Tile& tile, std::size_t line, std::size_t sample);

}  // namespace swathe::pipeline
