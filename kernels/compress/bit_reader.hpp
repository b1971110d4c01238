#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <vector>

namespace swathe::kernels::ccsds123 {

/// A stream that need not be in memory.
struct Source {
  std::uint64_t size_bytes = 0;
  /// Fills all of `bytes`. It is never asked for anything beyond the end.
  std::function<void(std::uint64_t offset, std::span<std::byte> bytes)> read;
};

/// Reads a source from any bit on, most significant bit first. Zeros follow its end.
class BitReader {
 public:
  /// `source` must outlive it.
  BitReader(const Source& source, std::uint64_t bit, std::size_t buffer_bytes)
      : source_(&source), buffer_(buffer_bytes + sizeof(std::uint64_t)), bit_(bit) {
    refill();
  }

  std::uint64_t position() const { return bit_; }
  bool is_past_end() const { return bit_ > 8 * source_->size_bytes; }

  /// The next 57 bits or more, at the top of the result.
  std::uint64_t peek() {
    std::uint64_t word = 0;
    if (bit_ / 8 + sizeof word > buffer_offset_ + buffer_.size()) refill();
    std::memcpy(&word, &buffer_[bit_ / 8 - buffer_offset_], sizeof word);
    return __builtin_bswap64(word) << bit_ % 8;
  }

  void skip(int bits) { bit_ += bits; }

  /// From 0 to 32 bits.
  std::uint32_t take(int bits) {
    const auto value = static_cast<std::uint32_t>(peek() >> 32U >> (32 - bits));
    skip(bits);
    return value;
  }

 private:
  [[gnu::noinline]] void refill() {
    buffer_offset_ = bit_ / 8;
    const std::uint64_t left = source_->size_bytes - std::min(buffer_offset_, source_->size_bytes);
    const auto filled = std::span(buffer_).first(std::min<std::uint64_t>(left, buffer_.size()));
    if (!filled.empty()) source_->read(buffer_offset_, filled);
    std::ranges::fill(std::span(buffer_).subspan(filled.size()), std::byte{});
  }

  const Source* source_;
  std::vector<std::byte> buffer_;
  std::uint64_t buffer_offset_ = 0;
  std::uint64_t bit_;
};

}  // namespace swathe::kernels::ccsds123
