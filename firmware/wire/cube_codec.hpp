#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hal/line/line_format.hpp"
#include "kernels/core/matrix.hpp"

/// Compresses spectra by predicting each band from the three before it. docs/protocol.md specifies
/// the format.
namespace swathe::firmware {

inline constexpr std::size_t kMostCodedValues = std::size_t{1} << 24U;

struct CubeCoding {
  double max_error = 0;                ///< In the values' own units; 0 gives back the very bytes.
  std::optional<double> no_data = {};  ///< A value that is never changed, nor changed into.
};

/// `bytes` are whole lines of a type that is not packed.
std::string encode_cube(const hal::LineFormat& format, std::span<const std::byte> bytes,
                        const CubeCoding& coding = {});

struct DecodedCube {
  hal::LineFormat format;
  std::size_t lines = 0;
  std::vector<std::byte> bytes = {};
};

/// Throws std::invalid_argument for bytes that encode_cube could not have made.
DecodedCube decode_cube(std::string_view coded);

/// The most memory that encode_cube takes besides its input.
std::size_t encode_cube_bytes(std::size_t values);

/// Rows of floats, each value within 1 / 16,384 of the largest magnitude among them.
std::string encode_spectra(kernels::MatrixView<const float> spectra);
kernels::Matrix<float> decode_spectra(std::string_view coded);

}  // namespace swathe::firmware
