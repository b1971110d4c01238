#pragma once

#include <cstddef>
#include <optional>
#include <span>

// For lines of 16-bit values.
namespace swathe::hal {

void swap_byte_pairs(std::span<std::byte> line);

/// Neighbouring values of an image are alike, unless their bytes are in the wrong order. Nothing if
/// neither order is clearly the smoother.
std::optional<bool> looks_byte_swapped(std::span<const std::byte> line);

}  // namespace swathe::hal
