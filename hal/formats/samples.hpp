#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "hal/line/line_format.hpp"

namespace swathe::hal {

/// "uint8", "float32" and so on.
std::string_view to_string(SampleType type);

/// Turns one line's raw bytes into pixels, each with its bands together. A value equal to
/// `no_data` becomes NaN.
void decode_line(const LineFormat& format, std::span<const std::byte> bytes,
                 std::optional<double> no_data, std::span<float> pixels);
void decode_line(const LineFormat& format, std::span<const std::byte> bytes,
                 std::optional<double> no_data, std::span<double> pixels);

/// From a packed type's bytes to its values.
void unpack_values(SampleType type, std::span<const std::byte> bytes,
                   std::span<std::uint16_t> values);

/// The reverse, for values of 12 bits.
void pack_values(SampleType type, std::span<const std::uint16_t> values,
                 std::span<std::byte> bytes);

/// Reverses the byte order of every value.
void swap_bytes(SampleType type, std::span<std::byte> bytes);

}  // namespace swathe::hal
