#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

/// CCSDS 123.0-B-2, with the sample-adaptive entropy coder. docs/compression.md says what of the
/// standard is covered.
namespace swathe::kernels::ccsds123 {

/// The standard's limit on samples, on lines and on bands.
inline constexpr std::size_t kMostExtent = 65536;
/// Swathe's limit on samples times bands, which bounds the memory of both directions.
inline constexpr std::size_t kMostLineValues = std::size_t{1} << 24U;
inline constexpr int kMostPredictionBands = 15;
inline constexpr std::size_t kMostHeaderBytes = 32;

enum class LocalSum { wide_neighbor, narrow_neighbor, wide_column, narrow_column };

struct ErrorLimit {
  int bits = 0;  ///< The width of its field. 0 where there is no such limit.
  int value = 0;

  bool operator==(const ErrorLimit&) const = default;
};

/// A stream's parameters, with the standard's symbols.
struct Header {
  std::size_t samples = 0;
  std::size_t lines = 0;
  std::size_t bands = 0;
  bool is_signed = false;
  int bits = 16;  ///< D
  /// M: 1 is BIL, and `bands` is BIP. 0 stands for BSQ.
  std::size_t interleave_depth = 1;
  int word_bytes = 1;  ///< B

  int prediction_bands = 3;  ///< P
  bool is_reduced = false;   ///< Leaves the band's own neighbours out of the weighted sum.
  LocalSum local_sum = LocalSum::wide_neighbor;
  int register_bits = 32;        ///< R
  int weight_bits = 13;          ///< Omega
  int rate_interval_log2 = 6;    ///< Of t_inc
  int first_rate_exponent = -1;  ///< v_min
  int last_rate_exponent = 3;    ///< v_max

  ErrorLimit absolute = {};
  ErrorLimit relative = {};     ///< In 2^-D of the predicted value.
  int representative_bits = 0;  ///< Theta
  int damping = 0;              ///< phi
  int offset = 0;               ///< psi

  int unary_limit = 18;          ///< U_max
  int counter_bits = 6;          ///< gamma*
  int first_count_log2 = 1;      ///< gamma_0
  int accumulator_constant = 3;  ///< K

  constexpr bool is_band_sequential() const { return interleave_depth == 0; }
  constexpr bool is_lossless() const { return absolute.bits == 0 && relative.bits == 0; }
  /// The middle of the samples' range. Subtracting it makes any sample fit 32 signed bits.
  constexpr std::int64_t middle() const { return is_signed ? 0 : std::int64_t{1} << (bits - 1); }

  bool operator==(const Header&) const = default;
};

/// How lines lie in memory, in the host's byte order. The header says whether values are signed.
struct Layout {
  std::size_t value_bytes = 2;  ///< 1, 2 or 4.
  bool has_pixel_rows = false;  ///< As in BIP. Otherwise as in BIL.
};

/// Throws std::invalid_argument, naming the parameter, unless the standard and Swathe allow them.
void check(const Header& header);
void check(const Header& header, const Layout& layout);

/// The most by which a decoded value can differ, under either limit.
int most_error(const Header& header);

std::string format_header(const Header& header);

struct ParsedHeader {
  Header header;
  std::size_t bytes = 0;
};

/// Reads the beginning of a stream. Throws std::invalid_argument if it is cut short or damaged, or
/// selects an option that is not covered.
ParsedHeader parse_header(std::string_view stream);

}  // namespace swathe::kernels::ccsds123
