#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/compress/bit_reader.hpp"
#include "kernels/compress/header.hpp"
#include "kernels/compress/predictor.hpp"

namespace swathe::kernels::ccsds123 {

/// `stream` must outlive the result.
Source source_of(std::string_view stream);

/// Reads a stream of any order line by line, in the memory of a few lines.
///
/// It throws std::invalid_argument for whatever no encoder could have written. The standard has no
/// checksum, so damage that leaves a possible stream gives wrong values and no error.
class Decoder {
 public:
  /// Refuses a header that promises more samples than the stream has bits, before it allocates.
  explicit Decoder(Source source);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  const Header& header() const { return header_; }

  /// With the last line, it also checks that the stream ends there.
  void read_line(const Layout& layout, std::span<std::byte> bytes);

 private:
  void find_bands(std::uint64_t first_bit);
  std::uint32_t read_number(BitReader& reader, std::uint32_t time, std::int64_t& accumulator) const;
  void read_numbers();
  template <int kBands>
  void reconstruct();
  template <class Stored>
  void copy_line(bool has_pixel_rows, std::span<std::byte> bytes) const;
  void check_end();
  void require_within(const BitReader& reader) const;
  [[noreturn]] void refuse_as_damaged(const BitReader& reader) const;

  Source source_;
  Header header_;
  std::uint32_t line_ = 0;
  std::vector<BitReader> readers_;  ///< One, or for a band-sequential stream one for each band.
  std::vector<std::int64_t> accumulators_;
  std::vector<Weights> weights_;
  std::vector<std::uint32_t> line_values_;     ///< By pixel: first coded numbers, and then values.
  std::vector<std::int32_t> representatives_;  ///< The line above and this one, as a Site needs.
  std::vector<std::int64_t> centrals_;         ///< Of one pixel.
};

}  // namespace swathe::kernels::ccsds123
