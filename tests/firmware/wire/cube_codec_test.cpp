#include "firmware/wire/cube_codec.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include <gtest/gtest.h>

#include "kernels/core/random.hpp"

namespace swathe::firmware {
namespace {

using hal::Orientation;
using hal::SampleType;

/// Smooth values, the type's extremes, and bits of pure noise, which include NaN.
template <class T>
std::vector<T> awkward_values(std::size_t count) {
  kernels::Random random(count);
  std::vector<T> values(count);
  for (T& value : values) {
    value = static_cast<T>(static_cast<double>(500 + random.below(400)) / 7);
    if (random.below(20) == 0) value = std::numeric_limits<T>::lowest();
    if (random.below(20) == 0) value = std::numeric_limits<T>::max();
    if (random.below(20) != 0) continue;
    for (std::byte& byte : std::as_writable_bytes(std::span(&value, 1)))
      byte = static_cast<std::byte>(random.below(2) == 0 ? 255 : random.below(256));
  }
  return values;
}

template <class T>
std::vector<T> round_trip(const hal::LineFormat& format, const std::vector<T>& values,
                          const CubeCoding& coding) {
  const DecodedCube cube =
      decode_cube(encode_cube(format, std::as_bytes(std::span(values)), coding));
  EXPECT_EQ(cube.format, format);
  std::vector<T> decoded(cube.bytes.size() / sizeof(T));
  std::memcpy(decoded.data(), cube.bytes.data(), cube.bytes.size());
  return decoded;
}

template <class T>
void expect_bounds_kept(const hal::LineFormat& format) {
  const std::vector<T> values = awkward_values<T>(5 * format.values());
  for (const double bound : {0.0, 1e-9, 0.3, 1.0, 7.5, 1e6, 1e300}) {
    const std::vector<T> decoded = round_trip(format, values, {bound});
    ASSERT_EQ(decoded.size(), values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (std::ranges::equal(std::as_bytes(std::span(&values[i], 1)),
                             std::as_bytes(std::span(&decoded[i], 1))))
        continue;
      ASSERT_GT(bound, 0) << "value " << i;
      ASSERT_LE(std::abs(static_cast<long double>(values[i]) - decoded[i]), bound) << "value " << i;
    }
  }
}

TEST(CubeCodec, every_type_comes_back_exactly_or_within_its_bound) {
  for (const Orientation orientation : {Orientation::band_rows, Orientation::pixel_rows}) {
    for (const std::size_t size : {1, 3, 13}) {
      const auto format = [&](SampleType type) {
        return hal::LineFormat{size, size, type, orientation};
      };
      expect_bounds_kept<std::uint8_t>(format(SampleType::uint8));
      expect_bounds_kept<std::int16_t>(format(SampleType::int16));
      expect_bounds_kept<std::uint16_t>(format(SampleType::uint16));
      expect_bounds_kept<std::int32_t>(format(SampleType::int32));
      expect_bounds_kept<std::uint32_t>(format(SampleType::uint32));
      expect_bounds_kept<std::int64_t>(format(SampleType::int64));
      expect_bounds_kept<std::uint64_t>(format(SampleType::uint64));
      expect_bounds_kept<float>(format(SampleType::float32));
      expect_bounds_kept<double>(format(SampleType::float64));
    }
  }
}

TEST(CubeCodec, a_bounded_error_neither_makes_nor_loses_no_data) {
  const std::vector<std::uint16_t> values{98, 99, 100, 101, 102, 103, 104, 105};
  for (const double no_data : {100, 102}) {
    const auto decoded = round_trip({4, 2}, values, {2, no_data});
    for (std::size_t i = 0; i < values.size(); ++i)
      EXPECT_EQ(decoded[i] == no_data, values[i] == no_data);
  }
}

TEST(CubeCodec, bands_that_follow_from_earlier_ones_cost_almost_nothing) {
  kernels::Random random(1);
  std::vector<std::uint16_t> values(std::size_t{4000} * 40);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = i < 4000 ? random.below(20000) : values[i - 4000] + 31;
  EXPECT_LT(encode_cube({4000, 40}, std::as_bytes(std::span(values))).size(), 3 * 4000U);
}

TEST(CubeCodec, damaged_bytes_are_refused_or_give_a_cube_of_its_stated_size) {
  const std::vector<float> values = awkward_values<float>(60);
  const std::string coded =
      encode_cube({4, 5, SampleType::float32}, std::as_bytes(std::span(values)), {0.5});
  kernels::Random random(2);
  for (std::size_t at = 0; at < coded.size(); ++at) {
    EXPECT_THROW(decode_cube(coded.substr(0, at)), std::invalid_argument);
    std::string damaged = coded;
    damaged[at] = static_cast<char>(random.below(256));
    DecodedCube cube;
    try {
      cube = decode_cube(damaged);
    } catch (const std::invalid_argument&) {
      continue;
    }
    EXPECT_EQ(cube.bytes.size(), cube.lines * cube.format.line_bytes());
  }
}

}  // namespace
}  // namespace swathe::firmware
