#pragma once

#include <cstdint>

#include "kernels/compress/header.hpp"
#include "kernels/compress/lanes.hpp"

// The standard's sample-adaptive coder: Golomb codes whose parameter follows a running mean of each
// band's numbers. That mean is the band's accumulator over a count which all bands share.
namespace swathe::kernels::ccsds123 {

inline std::int64_t first_accumulator(const Header& header) {
  const int constant = header.accumulator_constant;
  const int exponent = constant <= 30 - header.bits ? constant : 2 * constant + header.bits - 30;
  return ((std::int64_t{3} << (exponent + 6)) - 49) << header.first_count_log2 >> 7;
}

/// The count rises by one from the second sample on, and is halved whenever it fills its bits.
SWATHE_HOST_DEVICE inline int count_at(const Header& header, std::uint32_t time) {
  const std::uint32_t first = 1U << header.first_count_log2;
  const std::uint32_t half = 1U << (header.counter_bits - 1);
  const std::uint32_t unhalved = first + time - 1;
  return static_cast<int>(time <= 2 * half - first ? unhalved : half | (unhalved & (half - 1)));
}

/// How many low bits of a number are written as they are.
template <class Lanes>
SWATHE_HOST_DEVICE typename Lanes::Int low_bit_count(const Header& header,
                                                     typename Lanes::Int accumulator, int count) {
  return clip(Lanes::log2_ratio(accumulator + (49 * count >> 7), count), 0, header.bits - 2);
}

template <class Int>
SWATHE_HOST_DEVICE Int accumulate(const Header& header, Int accumulator, Int number, int count) {
  const int halves = (count + 1) >> header.counter_bits;
  return (accumulator + number + halves) >> halves;
}

/// A codeword is held as its value, followed by its length in this many bits.
inline constexpr int kLengthBits = 7;

/// Gives a number's codeword, and adds the number to the accumulator.
template <class Lanes>
SWATHE_HOST_DEVICE typename Lanes::Int code_number(const Header& header, typename Lanes::Int number,
                                                   std::uint32_t time,
                                                   typename Lanes::Int& accumulator) {
  using Int = typename Lanes::Int;
  const Int plain = number << kLengthBits | header.bits;
  const int count = count_at(header, time);
  const Int low_bits = low_bit_count<Lanes>(header, accumulator, count);
  const Int zeros = number >> low_bits;
  const Int one = (Int{} + 1) << low_bits;
  const Int golomb = (one | (number & (one - 1))) << kLengthBits | (zeros + 1 + low_bits);
  const Int coded = zeros < header.unary_limit ? golomb : plain + header.unary_limit;
  accumulator = time == 0 ? accumulator : accumulate(header, accumulator, number, count);
  return time == 0 ? plain : coded;
}

}  // namespace swathe::kernels::ccsds123
