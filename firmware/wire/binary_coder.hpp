#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// Adaptive binary arithmetic coding. Both coders have the same `code`, so that a model of the data
// is written once for the two directions.
namespace swathe::firmware {

/// The chance that a bit is 1, learnt from the bits so far: at first their mean, later a moving
/// average.
class BitModel {
 public:
  /// In 65,536ths, never 0 or all.
  std::uint32_t chance() const { return chance_; }

  void learn(bool bit) {
    const std::uint32_t rate = kRates[seen_];
    const std::uint32_t up = chance_ + (((65535U - chance_) * rate) >> 16U);
    const std::uint32_t down = chance_ - ((chance_ * rate) >> 16U);
    chance_ = static_cast<std::uint16_t>(bit ? up : down);
    if (seen_ + 1U < kRates.size()) ++seen_;
  }

 private:
  static constexpr auto kRates = [] {
    std::array<std::uint16_t, 255> rates{};
    for (std::size_t seen = 0; seen < rates.size(); ++seen) rates[seen] = 65536 / (seen + 2);
    return rates;
  }();

  std::uint16_t chance_ = 32768;
  std::uint16_t seen_ = 0;
};

/// The range of codes still possible. Leading bytes leave once both ends agree on them, so no
/// carry ever arises.
struct CodeRange {
  std::uint32_t low = 0;
  std::uint32_t high = 0xFFFFFFFF;

  /// Codes up to this one mean 1.
  std::uint32_t split(const BitModel& model) const {
    return low + static_cast<std::uint32_t>((std::uint64_t{high - low} * model.chance()) >> 16U);
  }
  void keep(bool bit, std::uint32_t middle) {
    high = bit ? middle : high;
    low = bit ? low : middle + 1;
  }
  bool settled() const { return (low ^ high) >> 24U == 0; }
  char shift() {
    const auto byte = static_cast<char>(low >> 24U);
    low <<= 8U;
    high = high << 8U | 0xFFU;
    return byte;
  }
};

class BinaryEncoder {
 public:
  /// Appends to `bytes`.
  explicit BinaryEncoder(std::string& bytes) : bytes_(bytes) {}

  bool code(bool bit, BitModel& model) {
    range_.keep(bit, range_.split(model));
    model.learn(bit);
    while (range_.settled()) bytes_ += range_.shift();
    return bit;
  }

  void finish() {
    for (int i = 0; i < 4; ++i) bytes_ += range_.shift();
  }

 private:
  CodeRange range_;
  std::string& bytes_;
};

class BinaryDecoder {
 public:
  explicit BinaryDecoder(std::string_view bytes) : bytes_(bytes) {
    for (int i = 0; i < 4; ++i) take_byte();
  }

  /// Ignores the bit it is given, and returns the one that was encoded.
  bool code(bool /*bit*/, BitModel& model) {
    const std::uint32_t middle = range_.split(model);
    const bool bit = code_ <= middle;
    range_.keep(bit, middle);
    model.learn(bit);
    while (range_.settled()) {
      range_.shift();
      take_byte();
    }
    return bit;
  }

  /// Whether the bits so far took exactly the bytes given.
  bool used_all() const { return position_ == bytes_.size(); }

 private:
  void take_byte() {
    code_ <<= 8U;
    if (position_ < bytes_.size()) code_ |= static_cast<std::uint8_t>(bytes_[position_]);
    ++position_;
  }

  CodeRange range_;
  std::string_view bytes_;
  std::size_t position_ = 0;
  std::uint32_t code_ = 0;
};

}  // namespace swathe::firmware
