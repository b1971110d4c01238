#include "kernels/compress/header.hpp"

#include <algorithm>

#include "kernels/core/portable.hpp"
#include "kernels/core/require.hpp"

namespace swathe::kernels::ccsds123 {
namespace {

constexpr std::string_view kNotAHeader = "it is damaged, or is not a CCSDS 123.0-B-2 stream: ";
constexpr std::string_view kUncovered =
    ", which Swathe does not decode; or it is not a CCSDS 123.0-B-2 stream";

class FieldWriter {
 public:
  /// Writes the value less `least`.
  void field(auto value, int width, int least = 0) {
    const auto stored = static_cast<std::uint32_t>(static_cast<int>(value) - least);
    for (int bit = width - 1; bit >= 0; --bit, ++bits_) {
      if (bits_ % 8 == 0) bytes_ += '\0';
      bytes_.back() = static_cast<char>(bytes_.back() | (stored >> bit & 1U) << (7 - bits_ % 8));
    }
  }
  /// For a value from 1 to 2^width, the largest of which is written as 0.
  void count(auto value, int width) { field(value, width); }
  void reserved(int width) { field(0, width); }
  void uncovered(int width, std::string_view /*option*/) { field(0, width); }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
  std::size_t bits_ = 0;
};

class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : bytes_(bytes) {}

  template <class Value>
  void field(Value& value, int width, int least = 0) {
    value = static_cast<Value>(take(width) + least);
  }
  template <class Value>
  void count(Value& value, int width) {
    const int stored = take(width);
    value = static_cast<Value>(stored == 0 ? 1 << width : stored);
  }
  void reserved(int width) {
    const std::size_t byte = bits_ / 8;
    require(take(width) == 0, kNotAHeader, "a reserved bit of byte ", byte, " is set");
  }
  void uncovered(int width, std::string_view option) {
    require(take(width) == 0, "its header asks for ", option, kUncovered);
  }

  std::size_t bytes_read() const { return bits_ / 8; }

 private:
  int take(int width) {
    require(bits_ + width <= 8 * bytes_.size(), "it is cut short inside its header, after ",
            bytes_.size(), " bytes");
    int value = 0;
    for (int bit = 0; bit < width; ++bit, ++bits_)
      value = value << 1 | (static_cast<std::uint8_t>(bytes_[bits_ / 8]) >> (7 - bits_ % 8) & 1);
    return value;
  }

  std::string_view bytes_;
  std::size_t bits_ = 0;
};

// Each of these serves both the writer and the reader. A local variable is first given the value
// to write, which reading then replaces.

void image_fields(auto& io, Header& header, bool& has_absolute, bool& has_relative) {
  int users_byte = 0;
  io.field(users_byte, 8);
  io.count(header.samples, 16);
  io.count(header.lines, 16);
  io.count(header.bands, 16);
  io.field(header.is_signed, 1);
  io.reserved(1);
  bool is_deep = header.bits > 16;
  int low_bits = header.bits - (is_deep ? 16 : 0);
  io.field(is_deep, 1);
  io.count(low_bits, 4);
  header.bits = low_bits + (is_deep ? 16 : 0);
  bool is_band_sequential = header.is_band_sequential();
  io.field(is_band_sequential, 1);
  if (is_band_sequential) {
    header.interleave_depth = 0;
    io.reserved(16);
  } else {
    io.count(header.interleave_depth, 16);
  }
  io.reserved(2);
  io.count(header.word_bytes, 3);
  io.uncovered(1, "the block-adaptive entropy coder");
  io.uncovered(1, "the hybrid entropy coder");
  io.reserved(1);
  io.field(has_relative, 1);
  io.field(has_absolute, 1);
  io.reserved(2);
  io.uncovered(4, "supplementary information tables");
}

void predictor_fields(auto& io, Header& header, bool& has_representatives) {
  io.reserved(1);
  io.field(has_representatives, 1);
  io.field(header.prediction_bands, 4);
  io.field(header.is_reduced, 1);
  io.uncovered(1, "weight exponent offsets");
  io.field(header.local_sum, 2);
  io.count(header.register_bits, 6);
  io.field(header.weight_bits, 4, 4);
  io.field(header.rate_interval_log2, 4, 4);
  io.field(header.first_rate_exponent, 4, -6);
  io.field(header.last_rate_exponent, 4, -6);
  io.uncovered(1, "weight exponent offsets");
  io.uncovered(7, "custom initial weights");
}

void limit_fields(auto& io, ErrorLimit& limit) {
  io.reserved(1);
  io.uncovered(1, "error limits that vary by band");
  io.reserved(2);
  io.count(limit.bits, 4);
  io.field(limit.value, limit.bits);
  io.reserved(-limit.bits & 7);
}

void representative_fields(auto& io, Header& header) {
  io.reserved(5);
  io.field(header.representative_bits, 3);
  require(header.representative_bits > 0, kNotAHeader, "its representatives have no resolution");
  for (int* value : {&header.damping, &header.offset}) {
    io.reserved(1);
    io.uncovered(2, "damping or offsets that vary by band");
    io.reserved(1);
    io.field(*value, 4);
  }
}

void coder_fields(auto& io, Header& header) {
  constexpr int kHasTable = 15;
  io.count(header.unary_limit, 5);
  io.field(header.counter_bits, 3, 4);
  io.count(header.first_count_log2, 3);
  io.field(header.accumulator_constant, 4);
  require(header.accumulator_constant != kHasTable,
          "its header asks for a table of initial accumulators", kUncovered);
  io.uncovered(1, "a table of initial accumulators");
}

void all_fields(auto& io, Header& header) {
  bool has_absolute = header.absolute.bits > 0;
  bool has_relative = header.relative.bits > 0;
  bool has_representatives = header.representative_bits > 0;
  image_fields(io, header, has_absolute, has_relative);
  predictor_fields(io, header, has_representatives);
  if ((has_absolute || has_relative) && !header.is_band_sequential()) {
    io.reserved(1);
    io.uncovered(1, "error limits that are updated periodically");
    io.reserved(6);
  }
  if (has_absolute) limit_fields(io, header.absolute);
  if (has_relative) limit_fields(io, header.relative);
  if (has_representatives) representative_fields(io, header);
  coder_fields(io, header);
}

void check_range(std::string_view name, auto value, std::int64_t least, std::int64_t most) {
  const auto number = static_cast<std::int64_t>(value);
  require(number >= least && number <= most, name, " is ", number, "; CCSDS 123 allows ", least,
          " to ", most);
}

void check_standard(const Header& header) {
  check_range("the number of samples", header.samples, 1, kMostExtent);
  check_range("the number of lines", header.lines, 1, kMostExtent);
  check_range("the number of bands", header.bands, 1, kMostExtent);
  check_range("the bit depth", header.bits, 2, 32);
  check_range("the interleaving depth", header.interleave_depth, 0,
              static_cast<std::int64_t>(header.bands));
  check_range("the word size", header.word_bytes, 1, 8);

  check_range("the number of prediction bands", header.prediction_bands, 0, kMostPredictionBands);
  require(header.samples > 1 || (header.is_reduced && header.local_sum >= LocalSum::wide_column),
          "an image of one sample's width needs the reduced mode and column sums");
  check_range("the weight resolution", header.weight_bits, 4, 19);
  check_range("the register size", header.register_bits,
              std::max(32, header.bits + header.weight_bits + 2), 64);
  check_range("the weight update interval's exponent", header.rate_interval_log2, 4, 11);
  check_range("the last weight update exponent", header.last_rate_exponent, -6, 9);
  check_range("the first weight update exponent", header.first_rate_exponent, -6,
              header.last_rate_exponent);

  for (const ErrorLimit& limit : {header.absolute, header.relative}) {
    check_range("an error limit's bit depth", limit.bits, 0, std::min(header.bits - 1, 16));
    check_range("an error limit", limit.value, 0, (1 << limit.bits) - 1);
  }
  check_range("the representatives' resolution", header.representative_bits, 0, 4);
  check_range("the damping", header.damping, 0, (1 << header.representative_bits) - 1);
  check_range("the offset", header.offset, 0, (1 << header.representative_bits) - 1);

  check_range("the unary length limit", header.unary_limit, 8, 32);
  check_range("the initial count's exponent", header.first_count_log2, 1, 8);
  check_range("the rescaling counter's size", header.counter_bits,
              std::max(4, header.first_count_log2 + 1), 11);
  check_range("the accumulator's constant", header.accumulator_constant, 0,
              std::min(header.bits - 2, 14));
}

void check_line_size(const Header& header) {
  require(header.samples * header.bands <= kMostLineValues, "a line has ", header.samples,
          " samples of ", header.bands, " bands; the limit is ", kMostLineValues, " values");
}

}  // namespace

void check(const Header& header) {
  check_standard(header);
  check_line_size(header);
}

void check(const Header& header, const Layout& layout) {
  check(header);
  const std::size_t bytes = layout.value_bytes;
  require((bytes == 1 || bytes == 2 || bytes == 4) && bytes >= divide_up(header.bits, 8),
          "the stream's samples have ", header.bits, " bits, and the cube's have ", 8 * bytes);
}

int most_error(const Header& header) {
  if (header.relative.bits == 0) return header.absolute.value;
  const int relative = header.is_signed ? header.relative.value / 2 : header.relative.value;
  return header.absolute.bits == 0 ? relative : std::min(relative, header.absolute.value);
}

std::string format_header(const Header& header) {
  check(header);
  FieldWriter writer;
  Header fields = header;
  all_fields(writer, fields);
  return writer.bytes();
}

ParsedHeader parse_header(std::string_view stream) {
  FieldReader reader(stream);
  Header header;
  all_fields(reader, header);
  try {
    check_standard(header);
  } catch (const std::invalid_argument& fault) {
    throw std::invalid_argument(join_text(kNotAHeader, fault.what()));
  }
  check_line_size(header);
  return {header, reader.bytes_read()};
}

}  // namespace swathe::kernels::ccsds123
