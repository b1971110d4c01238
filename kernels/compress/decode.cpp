#include "kernels/compress/decode.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <utility>

#include "kernels/compress/entropy_coder.hpp"
#include "kernels/core/require.hpp"

namespace swathe::kernels::ccsds123 {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{1} << 16U;
/// Shared among the readers of a band-sequential stream.
constexpr std::size_t kAllBuffersBytes = std::size_t{8} << 20U;

}  // namespace

Source source_of(std::string_view stream) {
  return {stream.size(), [stream](std::uint64_t offset, std::span<std::byte> bytes) {
            std::memcpy(bytes.data(), stream.data() + offset, bytes.size());
          }};
}

Decoder::Decoder(Source source) : source_(std::move(source)) {
  std::string beginning(std::min<std::uint64_t>(kMostHeaderBytes, source_.size_bytes), '\0');
  if (!beginning.empty()) source_.read(0, std::as_writable_bytes(std::span(beginning)));
  const auto [header, header_bytes] = parse_header(beginning);
  header_ = header;
  const std::uint64_t body_bytes = source_.size_bytes - header_bytes;
  require(header.lines * header.samples * header.bands <= 8 * body_bytes,
          "it is cut short or damaged: its ", source_.size_bytes, " bytes cannot hold the ",
          header.lines, " lines of ", header.samples, " samples and ", header.bands,
          " bands that its header gives");

  if (header.is_band_sequential()) {
    find_bands(8 * header_bytes);
  } else {
    readers_.emplace_back(source_, 8 * header_bytes, std::min(kBufferBytes, body_bytes));
  }
  accumulators_.assign(header.bands, first_accumulator(header));
  weights_.assign(header.bands, Weights(header));
  line_values_.resize(header.samples * header.bands);
  representatives_.resize(2 * header.samples * (header.bands + 1));
  centrals_.resize(header.bands);
}

/// A codeword's length does not depend on the predictor, so one pass finds where each band begins.
void Decoder::find_bands(std::uint64_t first_bit) {
  const std::size_t buffer_bytes = std::min(
      {kBufferBytes, kAllBuffersBytes / header_.bands, source_.size_bytes / header_.bands});
  BitReader scout(source_, first_bit, kBufferBytes);
  for (std::size_t band = 0; band < header_.bands; ++band) {
    readers_.emplace_back(source_, scout.position(), buffer_bytes);
    std::int64_t accumulator = first_accumulator(header_);
    for (std::size_t line = 0; line < header_.lines; ++line) {
      for (std::size_t sample = 0; sample < header_.samples; ++sample)
        read_number(scout, line * header_.samples + sample, accumulator);
      require_within(scout);
    }
  }
}

inline std::uint32_t Decoder::read_number(BitReader& reader, std::uint32_t time,
                                          std::int64_t& accumulator) const {
  if (time == 0) return reader.take(header_.bits);
  const int count = count_at(header_, time);
  const int low_bits = static_cast<int>(low_bit_count<WideLane>(header_, accumulator, count));
  const int zeros = std::countl_zero(reader.peek());
  std::int64_t number = 0;
  if (zeros < header_.unary_limit) {
    reader.skip(zeros + 1);
    number = std::int64_t{zeros} << low_bits | reader.take(low_bits);
    if (number >> header_.bits != 0) refuse_as_damaged(reader);
  } else {
    reader.skip(header_.unary_limit);
    number = reader.take(header_.bits);
    if (number >> low_bits < header_.unary_limit) refuse_as_damaged(reader);
  }
  accumulator = accumulate(header_, accumulator, number, count);
  return static_cast<std::uint32_t>(number);
}

[[gnu::flatten]] void Decoder::read_numbers() {
  const std::size_t bands = header_.bands;
  const std::size_t samples = header_.samples;
  const std::size_t depth = std::max<std::size_t>(header_.interleave_depth, 1);
  for (std::size_t first = 0; first < bands; first += depth) {
    BitReader& reader = readers_[header_.is_band_sequential() ? first : 0];
    const std::size_t end = std::min(first + depth, bands);
    for (std::size_t sample = 0; sample < samples; ++sample) {
      for (std::size_t band = first; band < end; ++band) {
        line_values_[sample * bands + band] =
            read_number(reader, line_ * samples + sample, accumulators_[band]);
      }
    }
    require_within(reader);
  }
}

template <int kBands>
[[gnu::flatten]] void Decoder::reconstruct() {
  const Header header = header_;  // A copy, which no store can change.
  const auto bands = static_cast<std::int32_t>(header.bands);
  const auto line_step = static_cast<std::int32_t>(representatives_.size() / 2);
  std::copy_n(representatives_.begin() + line_step, line_step, representatives_.begin());
  Site site{&representatives_[line_step], bands + 1, line_step, line_, 0};
  std::uint32_t* number = line_values_.data();
  for (; site.sample < header.samples; ++site.sample, ++site.value) {
    for (std::int32_t band = 0; band < bands; ++band, ++site.value, ++number) {
      const Prediction<kBands> prediction(header, site, band, &centrals_[band],
                                          weights_[band].values);
      if (!prediction.allows(*number)) refuse_as_damaged(readers_.front());
      *number = static_cast<std::uint32_t>(prediction.complete(prediction.index_of(*number)) +
                                           header.middle());
    }
  }
}

template <class Stored>
void Decoder::copy_line(bool has_pixel_rows, std::span<std::byte> bytes) const {
  const std::size_t bands = header_.bands;
  const std::size_t samples = header_.samples;
  const std::size_t sample_step = has_pixel_rows ? bands : 1;
  const std::size_t band_step = has_pixel_rows ? 1 : samples;
  const std::uint32_t* values = line_values_.data();
  for (std::size_t band = 0; band < bands; ++band) {
    for (std::size_t sample = 0; sample < samples; ++sample) {
      const auto value = static_cast<Stored>(values[sample * bands + band]);
      std::memcpy(&bytes[(sample * sample_step + band * band_step) * sizeof value], &value,
                  sizeof value);
    }
  }
}

void Decoder::read_line(const Layout& layout, std::span<std::byte> bytes) {
  check(header_, layout);
  require(line_ < header_.lines && bytes.size() == line_values_.size() * layout.value_bytes,
          "the decoder was asked for something that is not a line of the stream");
  read_numbers();
  with_prediction_bands(header_, [this](auto bands) { reconstruct<decltype(bands)::value>(); });
  if (layout.value_bytes == 1) copy_line<std::uint8_t>(layout.has_pixel_rows, bytes);
  if (layout.value_bytes == 2) copy_line<std::uint16_t>(layout.has_pixel_rows, bytes);
  if (layout.value_bytes == 4) copy_line<std::uint32_t>(layout.has_pixel_rows, bytes);
  if (line_ + 1 == header_.lines) check_end();
  ++line_;
}

void Decoder::check_end() {
  BitReader& reader = readers_.back();
  const std::uint64_t end = round_up(divide_up(reader.position(), 8), header_.word_bytes);
  require(end <= source_.size_bytes, "it is cut short: it has ", source_.size_bytes,
          " bytes, and its last word ends at ", end);
  require(end == source_.size_bytes, "it is damaged, or has something after it: the image ends at ",
          end, " of its ", source_.size_bytes, " bytes");
  while (reader.position() < 8 * end) {
    require(reader.take(1) == 0, "it is damaged: the bits after its last sample are not zeros");
  }
}

void Decoder::require_within(const BitReader& reader) const {
  require(!reader.is_past_end(), "it is cut short or damaged: its ", source_.size_bytes,
          " bytes end before the image does");
}

[[gnu::noinline]] void Decoder::refuse_as_damaged(const BitReader& reader) const {
  require_within(reader);
  const std::string where =
      header_.is_band_sequential() ? "" : join_text(" in line ", line_, " or before");
  throw std::invalid_argument("it is damaged" + where + ": it has a code that no value can have");
}

}  // namespace swathe::kernels::ccsds123
