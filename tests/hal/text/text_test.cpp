#include "hal/text/text.hpp"

#include <gtest/gtest.h>

namespace swathe::hal {
namespace {

std::string utf16_bytes(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    const auto high = static_cast<char>(unit >> 8U);
    const auto low = static_cast<char>(unit);
    bytes += big_endian ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

TEST(DecodeText, utf8_loses_only_its_mark) {
  EXPECT_EQ(decode_text("Blé 玉米 🌽"), "Blé 玉米 🌽");
  EXPECT_EQ(decode_text("\uFEFFBlé"), "Blé");
  EXPECT_EQ(decode_text("a"), "a");
  EXPECT_EQ(decode_text(""), "");
}

TEST(DecodeText, utf16_is_read_in_either_order_with_or_without_a_mark) {
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(decode_text(utf16_bytes(u"Blé 玉米 🌽", big_endian)), "Blé 玉米 🌽");
    EXPECT_EQ(decode_text(utf16_bytes(u"\uFEFF玉米", big_endian)), "玉米");
  }
}

TEST(DecodeText, long_utf16_is_read_whole) {
  std::u16string wide;
  std::string narrow;
  for (int i = 0; i < 50000; ++i) {
    wide += u"a🌽";
    narrow += "a🌽";
  }
  EXPECT_TRUE(decode_text(utf16_bytes(wide, false)) == narrow);
}

TEST(DecodeText, damaged_utf16_keeps_the_rest) {
  EXPECT_EQ(decode_text(utf16_bytes(u"a\xD83Cz\xDF3Dz\xD83C", false)), "a\uFFFDz\uFFFDz\uFFFD");
  EXPECT_EQ(decode_text(utf16_bytes(u"ab", true) + 'c'), "ab");
}

TEST(DecodeText, one_latin1_letter_is_enough) {
  EXPECT_EQ(decode_text("1,2,Bl\xE9"), "1,2,Blé");
  EXPECT_EQ(decode_text("units = \xB5m\n"), "units = µm\n");
}

TEST(DecodeText, latin1_may_stray_into_utf8) {
  EXPECT_EQ(decode_text("玉米, Ma\xEFs, Blé"), "玉米, Maïs, Blé");
}

TEST(DecodeText, latin1_that_only_has_the_shape_of_utf8_is_latin1) {
  EXPECT_EQ(decode_text("Malm\xF6\xA0\xA0\xA0"), "Malmö\u00A0\u00A0\u00A0");
  EXPECT_EQ(decode_text("\xED\xA0\xBB"), "í\u00A0»");
}

TEST(DecodeText, windows_punctuation_is_kept) {
  EXPECT_EQ(decode_text("farmer\x92s \x96 5 \x80"), "farmer’s – 5 €");
  EXPECT_EQ(decode_text("a\x81z"), "a\uFFFDz");
}

TEST(DecodeText, every_line_end_becomes_a_line_feed) {
  EXPECT_EQ(decode_text("a\r\nb\rc\n\rd\r"), "a\nb\nc\n\nd\n");
  EXPECT_EQ(decode_text(utf16_bytes(u"a\r\nb\r", false)), "a\nb\n");
}

}  // namespace
}  // namespace swathe::hal
