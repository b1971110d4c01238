#include "firmware/wire/ccsds123_codec.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include <gtest/gtest.h>

#include "firmware/wire/message.hpp"
#include "kernels/core/random.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::firmware {
namespace {

constexpr hal::LineFormat kCcsdsFormat{8, 4, hal::SampleType::int16};

std::vector<std::int16_t> four_noisy_lines() {
  kernels::Random random(1);
  std::vector<std::int16_t> values(4 * kCcsdsFormat.values());
  for (std::int16_t& value : values) value = static_cast<std::int16_t>(1000 + random.below(500));
  return values;
}

std::vector<std::int16_t> sent_in_ccsds123(const std::vector<std::int16_t>& values,
                                           const CubeCoding& coding,
                                           const std::vector<std::uint32_t>& missing_lines = {}) {
  const PixelPiece piece{
      .all_lines = 4,
      .missing_lines = missing_lines,
      .ccsds123 = encode_ccsds123(kCcsdsFormat, std::as_bytes(std::span(values)), coding)};
  const DecodedCube cube =
      decode_pixels(std::get<PixelPiece>(decode_message(encode_message(piece))));
  EXPECT_EQ(cube.format, kCcsdsFormat);
  std::vector<std::int16_t> decoded(cube.bytes.size() / 2);
  std::memcpy(decoded.data(), cube.bytes.data(), cube.bytes.size());
  return decoded;
}

TEST(Ccsds123Piece, is_lossless_where_an_error_could_make_or_unmake_no_data) {
  std::vector<std::int16_t> values = four_noisy_lines();
  values[70] = -9990;
  EXPECT_NE(sent_in_ccsds123(values, {8, -9999}), values);
  EXPECT_EQ(sent_in_ccsds123(values, {9, -9999}), values);
}

TEST(Ccsds123Piece, missing_lines_are_zeros_whatever_the_error) {
  std::vector<std::int16_t> values = four_noisy_lines();
  const auto zeros_in_line_2 = [](const std::vector<std::int16_t>& lines) {
    return std::count(lines.begin() + 64, lines.begin() + 96, 0);
  };
  std::fill(values.begin() + 64, values.begin() + 96, 0);
  EXPECT_LT(zeros_in_line_2(sent_in_ccsds123(values, {20})), 32);
  EXPECT_EQ(zeros_in_line_2(sent_in_ccsds123(values, {20}, {2, 2, 900})), 32);
}

TEST(Ccsds123Piece, an_error_is_rounded_down_to_what_the_standard_can_state) {
  EXPECT_TRUE(ccsds123_header(kCcsdsFormat, 1, 0.9).is_lossless());
  EXPECT_EQ(most_error(ccsds123_header(kCcsdsFormat, 1, 1e300)), 32767);
  EXPECT_EQ(most_error(ccsds123_header({8, 4, hal::SampleType::uint32}, 1, 1e300)), 65535);
}

TEST(Ccsds123Piece, has_one_coding) {
  const PixelPiece piece{.all_lines = 1, .cube = "a", .ccsds123 = "b"};
  EXPECT_TRUE(test::refuses([&] { encode_message(piece); }, {"two codings"}));
}

}  // namespace
}  // namespace swathe::firmware
