#include "hal/formats/samples.hpp"

#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <vector>

namespace swathe::hal {
namespace {

template <class Stored, class Value>
void decode_as(const LineFormat& format, const std::byte* bytes, double no_data, Value* pixels) {
  const bool band_rows = format.orientation == Orientation::band_rows;
  const std::size_t sample_step = band_rows ? 1 : format.bands;
  const std::size_t band_step = band_rows ? format.samples : 1;
  for (std::size_t sample = 0; sample < format.samples; ++sample) {
    for (std::size_t band = 0; band < format.bands; ++band) {
      Stored value{};
      std::memcpy(&value, bytes + (sample * sample_step + band * band_step) * sizeof value,
                  sizeof value);
      *pixels++ = static_cast<double>(value) == no_data ? std::numeric_limits<Value>::quiet_NaN()
                                                        : static_cast<Value>(value);
    }
  }
}

template <class Value>
void decode(const LineFormat& format, std::span<const std::byte> bytes,
            std::optional<double> no_data, std::span<Value> pixels) {
  if (bytes.size() != format.line_bytes() || pixels.size() != format.samples * format.bands) {
    throw std::logic_error("decode_line was not given one line");
  }
  if (is_packed(format.type)) {
    std::vector<std::uint16_t> values(format.values());
    unpack_values(format.type, bytes, values);
    return decode_as<std::uint16_t>(format, std::as_bytes(std::span(values)).data(),
                                    no_data.value_or(-1), pixels.data());
  }
  // In the order of SampleType.
  constexpr std::array kDecoders{&decode_as<std::uint8_t, Value>,  &decode_as<std::int16_t, Value>,
                                 &decode_as<std::uint16_t, Value>, &decode_as<std::int32_t, Value>,
                                 &decode_as<std::uint32_t, Value>, &decode_as<std::int64_t, Value>,
                                 &decode_as<std::uint64_t, Value>, &decode_as<float, Value>,
                                 &decode_as<double, Value>};
  kDecoders[static_cast<std::size_t>(format.type)](
      format, bytes.data(), no_data.value_or(std::numeric_limits<double>::quiet_NaN()),
      pixels.data());
}

template <class Word, class Swap>
void swap_words(std::span<std::byte> bytes, Swap swapped) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Word)) {
    Word word{};
    std::memcpy(&word, &bytes[at], sizeof word);
    word = swapped(word);
    std::memcpy(&bytes[at], &word, sizeof word);
  }
}

}  // namespace

std::string_view to_string(SampleType type) {
  constexpr std::array<std::string_view, 11> kNames{"uint8",   "int16",   "uint16",      "int32",
                                                    "uint32",  "int64",   "uint64",      "float32",
                                                    "float64", "mono12p", "mono12packed"};
  return kNames[static_cast<std::size_t>(type)];
}

void decode_line(const LineFormat& format, std::span<const std::byte> bytes,
                 std::optional<double> no_data, std::span<float> pixels) {
  decode(format, bytes, no_data, pixels);
}

void decode_line(const LineFormat& format, std::span<const std::byte> bytes,
                 std::optional<double> no_data, std::span<double> pixels) {
  decode(format, bytes, no_data, pixels);
}

void unpack_values(SampleType type, std::span<const std::byte> bytes,
                   std::span<std::uint16_t> values) {
  const auto byte = [&](std::size_t at) { return std::to_integer<unsigned>(bytes[at]); };
  const bool low_first = type == SampleType::mono12p;
  for (std::size_t i = 0, at = 0; i < values.size(); i += 2, at += 3) {
    const unsigned nibble = byte(at + 1) & 15U;
    values[i] = low_first ? byte(at) | nibble << 8U : byte(at) << 4U | nibble;
    if (i + 1 < values.size()) values[i + 1] = byte(at + 2) << 4U | byte(at + 1) >> 4U;
  }
}

void pack_values(SampleType type, std::span<const std::uint16_t> values,
                 std::span<std::byte> bytes) {
  const bool low_first = type == SampleType::mono12p;
  for (std::size_t i = 0, at = 0; i < values.size(); i += 2, at += 3) {
    const unsigned first = values[i];
    const unsigned second = i + 1 < values.size() ? values[i + 1] : 0U;
    bytes[at] = static_cast<std::byte>(low_first ? first : first >> 4U);
    bytes[at + 1] =
        static_cast<std::byte>(((low_first ? first >> 8U : first) & 15U) | second << 4U);
    if (i + 1 < values.size()) bytes[at + 2] = static_cast<std::byte>(second >> 4U);
  }
}

void swap_bytes(SampleType type, std::span<std::byte> bytes) {
  const std::size_t size = sample_bytes(type);
  if (size == 2)
    swap_words<std::uint16_t>(bytes, [](auto word) { return __builtin_bswap16(word); });
  if (size == 4)
    swap_words<std::uint32_t>(bytes, [](auto word) { return __builtin_bswap32(word); });
  if (size == 8)
    swap_words<std::uint64_t>(bytes, [](auto word) { return __builtin_bswap64(word); });
}

}  // namespace swathe::hal
