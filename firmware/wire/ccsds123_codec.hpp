#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "firmware/wire/cube_codec.hpp"
#include "firmware/wire/products.hpp"
#include "hal/line/line_format.hpp"
#include "kernels/compress/header.hpp"

/// Between Swathe's lines and CCSDS 123.0-B-2 streams.
namespace swathe::firmware {

/// Swathe's choice of parameters, from which `format_of` gives the format back. The error is at
/// most `max_error`, which is rounded down to what the standard can state. Throws
/// std::invalid_argument for lines that the standard cannot hold.
kernels::ccsds123::Header ccsds123_header(const hal::LineFormat& format, std::size_t lines,
                                          double max_error = 0);

/// The narrowest type that holds a stream's samples, in its own order if that is BIP, or else BIL.
hal::LineFormat format_of(const kernels::ccsds123::Header& header);
kernels::ccsds123::Layout layout_of(const hal::LineFormat& format);

/// Whether a value is within `max_error` of `no_data`. The standard knows no such value, so it
/// could turn one into the other.
bool is_near_no_data(const hal::LineFormat& format, std::span<const std::byte> lines,
                     const CubeCoding& coding);

/// One whole stream, on the calling thread. It is lossless where `is_near_no_data`.
std::string encode_ccsds123(const hal::LineFormat& format, std::span<const std::byte> lines,
                            const CubeCoding& coding = {});

/// The most memory that encode_ccsds123 takes besides its input, for up to `values` values of any
/// window of these lines.
std::size_t encode_ccsds123_bytes(const hal::LineFormat& format, std::size_t values);

/// Throws std::invalid_argument for a stream that is damaged, or has more than kMostCodedValues.
DecodedCube decode_ccsds123(std::string_view stream);

/// A piece in either coding. Its missing lines are zeros.
DecodedCube decode_pixels(const PixelPiece& piece);

}  // namespace swathe::firmware
