#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "hal/storage/file.hpp"
#include "kernels/compress/decode.hpp"
#include "kernels/compress/encode.hpp"
#include "kernels/core/random.hpp"
#include "tests/kernels/compress/naive_ccsds123.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::kernels::ccsds123 {
namespace {

using test::refuses;
using Bytes = std::vector<std::byte>;
using Values = std::vector<std::int64_t>;  // In BSQ order.

SWATHE_BACKEND_SUITE(Ccsds123);

Bytes laid_out(const Header& header, const Layout& layout, const Values& values) {
  Bytes bytes(values.size() * layout.value_bytes);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t sample = i % header.samples;
    const std::size_t line = i / header.samples % header.lines;
    const std::size_t band = i / header.samples / header.lines;
    const std::size_t in_line =
        layout.has_pixel_rows ? sample * header.bands + band : band * header.samples + sample;
    std::memcpy(&bytes[(line * header.samples * header.bands + in_line) * layout.value_bytes],
                &values[i], layout.value_bytes);
  }
  return bytes;
}

Bytes decode_all(std::string_view stream, const Layout& layout = {4}) {
  Decoder decoder(source_of(stream));
  const Header& header = decoder.header();
  const std::size_t line_bytes = header.samples * header.bands * layout.value_bytes;
  Bytes bytes(header.lines * line_bytes);
  for (std::size_t at = 0; at < bytes.size(); at += line_bytes)
    decoder.read_line(layout, std::span(bytes).subspan(at, line_bytes));
  return bytes;
}

int between(Random& random, int least, int most) {
  return least + static_cast<int>(random.below(most - least + 1));
}

Header random_header(Random& random, bool in_lanes) {
  Header h;
  h.samples = random.below(8) == 0 ? between(random, 1, 150) : between(random, 1, 12);
  h.lines = between(random, 1, 6);
  h.bands = random.below(8) == 0 ? between(random, 1, 70) : between(random, 1, 18);
  h.is_signed = random.below(2) == 0;
  h.bits = random.below(3) == 0 ? (in_lanes ? 16 : 32) : between(random, 2, in_lanes ? 16 : 32);
  h.interleave_depth = random.below(2) == 0 ? random.below(2) : 1 + random.below(h.bands);
  h.word_bytes = between(random, 1, 8);
  h.is_reduced = h.samples == 1 || random.below(3) == 0;
  h.local_sum = static_cast<LocalSum>(between(random, h.samples == 1 ? 2 : 0, 3));
  h.weight_bits = between(random, 4, in_lanes ? std::min(19, 30 - h.bits) : 19);
  h.rate_interval_log2 = between(random, 4, 6);
  h.first_rate_exponent = between(random, -6, 9);
  h.last_rate_exponent = between(random, h.first_rate_exponent, 9);
  h.unary_limit = between(random, 8, 32);
  h.counter_bits = between(random, 4, in_lanes ? std::min(11, 23 - h.bits) : 11);
  h.first_count_log2 = between(random, 1, std::min(8, h.counter_bits - 1));
  h.accumulator_constant = between(random, 0, std::min(h.bits - 2, 14));
  if (in_lanes) return h;

  h.prediction_bands = between(random, 0, random.below(2) == 0 ? 3 : 15);
  const int least_register = std::max(32, h.bits + h.weight_bits + 2);
  h.register_bits = between(random, least_register, random.below(2) == 0 ? least_register : 64);
  for (ErrorLimit* limit : {&h.absolute, &h.relative}) {
    if (random.below(2) == 0) continue;
    limit->bits = between(random, 1, std::min(h.bits - 1, 16));
    limit->value = between(random, 0, (1 << limit->bits) - 1);
  }
  h.representative_bits = between(random, 0, 4);
  h.damping = between(random, 0, (1 << h.representative_bits) - 1);
  h.offset = h.is_lossless() ? 0 : between(random, 0, (1 << h.representative_bits) - 1);
  return h;
}

/// Bands that resemble each other, with noise of a random size and some of the range's two ends.
Values random_values(Random& random, const Header& header) {
  const std::int64_t range = std::int64_t{1} << header.bits;
  const std::int64_t least = header.is_signed ? -range / 2 : 0;
  const std::size_t noise = std::size_t{1} << between(random, 0, header.bits);
  const std::size_t rarity = 2 + random.below(100);
  const std::size_t pixels = header.lines * header.samples;
  Values values(pixels * header.bands);
  std::int64_t level = least + static_cast<std::int64_t>(random.below(range));
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i >= pixels) level = values[i - pixels];
    level += static_cast<std::int64_t>(random.below(2 * noise + 1) - noise);
    if (random.below(rarity) == 0) level = random.below(2) == 0 ? -range : range;
    values[i] = level = std::clamp(level, least, least + range - 1);
  }
  return values;
}

TEST_P(Ccsds123, any_parameters_give_the_naive_encoders_bytes_and_decode_within_their_limit) {
  Random random(1);
  for (int trial = 0; trial < 400; ++trial) {
    SCOPED_TRACE(trial);
    const Header header = random_header(random, trial % 2 == 0);
    ASSERT_TRUE(codes_in_lanes(header) || trial % 2 == 1);
    const Layout layout{header.bits > 16  ? 4U
                        : header.bits > 8 ? 2U
                                          : 1U << random.below(3),
                        random.below(2) == 0};
    const Values values = random_values(random, header);
    const NaiveResult expected = encode_naively(header, values);

    const Bytes bytes = laid_out(header, layout, values);
    const std::size_t line_bytes = bytes.size() / header.lines;
    const std::size_t step = header.is_band_sequential() ? header.lines : 1 + random.below(4);
    exec().scratch().seal(Encoder::scratch_bytes(exec(), header));
    Encoder encoder(exec(), header, layout);
    std::string stream;
    for (std::size_t line = 0; line < header.lines; line += step) {
      const std::size_t count = std::min(step, header.lines - line);
      encoder.add(std::span(bytes).subspan(line * line_bytes, count * line_bytes), stream);
    }
    ASSERT_TRUE(stream == expected.stream);
    ASSERT_TRUE(parse_header(stream).header == header);
    ASSERT_TRUE(decode_all(stream, layout) == laid_out(header, layout, expected.decoded));
    for (std::size_t i = 0; i < values.size(); ++i)
      ASSERT_LE(std::abs(values[i] - expected.decoded[i]), most_error(header));
  }
}

TEST_P(Ccsds123, a_cube_of_several_steps_has_the_same_bytes_as_on_one_thread) {
  Executor alone({.backend = Backend::cpu, .threads = 1});
  Random random(2);
  for (const Header& header :
       {Header{.samples = 201, .lines = 11, .bands = 275},
        Header{.samples = 201, .lines = 11, .bands = 275, .absolute = {2, 3}},
        Header{.samples = 3, .lines = kMostExtent, .bands = 1, .interleave_depth = 0}}) {
    const Values values = random_values(random, header);
    const Bytes bytes = laid_out(header, {}, values);
    const std::string stream = encode(exec(), header, {}, bytes);
    EXPECT_TRUE(stream == encode(alone, header, {}, bytes));
    const Bytes decoded = decode_all(stream, {});
    EXPECT_EQ(decoded == bytes, header.is_lossless());
  }
}

std::string vector_file(const std::string& name) {
  return hal::InputFile(test::data_path("ccsds123") / name).contents(1U << 20U);
}

Bytes vector_values(const Header& header, const std::string& name) {
  const std::string big_endian = vector_file(name);
  Values values;
  for (std::size_t at = 0; at < big_endian.size(); at += 2)
    values.push_back(std::uint8_t(big_endian[at]) << 8U | std::uint8_t(big_endian[at + 1]));
  return laid_out(header, {}, values);
}

TEST_P(Ccsds123, other_encoders_streams_are_written_byte_for_byte_and_decoded) {
  SWATHE_NEED_DATA();
  const std::string list = vector_file("vectors.json");
  int streams = 0;
  for (const auto& entry : std::filesystem::directory_iterator(test::data_path("ccsds123"))) {
    if (entry.path().extension() != ".ccsds") continue;
    const std::string name = entry.path().stem();
    const std::size_t end = list.find(".raw", list.find('"' + name + "\": {")) + 4;
    const std::size_t start = list.rfind('"', end - 1) + 1;
    const std::string input = list.substr(start, end - start);

    const std::string stream = vector_file(name + ".ccsds");
    const Header header = parse_header(stream).header;
    EXPECT_TRUE(encode(exec(), header, {}, vector_values(header, input)) == stream) << name;
    EXPECT_TRUE(decode_all(stream, {}) ==
                vector_values(header, header.is_lossless() ? input : name + ".decoded"))
        << name;
    ++streams;
  }
  EXPECT_EQ(streams, 22);
}

TEST(Ccsds123Encoder, refuses_what_its_header_cannot_hold) {
  Executor exec({.backend = Backend::cpu});
  const auto code = [&](const Header& header, const Values& values) {
    return [=, &exec] { encode(exec, header, {}, laid_out(header, {}, values)); };
  };
  EXPECT_TRUE(refuses(code({2, 2, 1, false, 12}, {0, 4095, 4096, 0}), {"line 1", "4096", "4095"}));
  EXPECT_TRUE(refuses(code({2, 1, 1, true, 12}, {2047, -2049}), {"-2049", "-2048"}));
  EXPECT_TRUE(refuses(code({1, 1, 1}, {0}), {"reduced mode"}));
  EXPECT_TRUE(refuses([] { check({2, 65537, 1}); }, {"lines", "65537", "65536"}));
  EXPECT_TRUE(refuses([] { check({65536, 1, 257}); }, {"16777216 values"}));
}

std::string random_stream(Random& random, const Header& header) {
  return encode_naively(header, random_values(random, header)).stream;
}

TEST(Ccsds123Header, has_the_standards_layout) {
  const Header header{.samples = 0x1234, .lines = kMostExtent, .bands = 5, .absolute = {3, 5}};
  const std::vector<std::uint8_t> expected{0x00, 0x12, 0x34, 0x00, 0x00, 0x00, 0x05, 0x00,
                                           0x00, 0x01, 0x08, 0x40, 0x0C, 0x20, 0x92, 0x59,
                                           0x00, 0x00, 0x03, 0xA0, 0x92, 0x26};
  EXPECT_EQ(format_header(header), std::string(expected.begin(), expected.end()));
}

TEST(Ccsds123Decoder, names_each_option_that_it_lacks) {
  Random random(3);
  const std::string stream = random_stream(
      random, {.samples = 4, .lines = 3, .bands = 2, .absolute = {2, 1}, .representative_bits = 2});
  struct Change {
    std::size_t byte;
    char bits;
    std::string_view phrase;
  };
  for (const Change& change : std::initializer_list<Change>{{10, 0x02, "hybrid"},
                                                            {10, 0x04, "block-adaptive"},
                                                            {11, 0x01, "supplementary"},
                                                            {12, 0x01, "exponent offsets"},
                                                            {16, 0x40, "custom initial weights"},
                                                            {17, 0x40, "periodically"},
                                                            {18, 0x40, "limits that vary by band"},
                                                            {21, 0x40, "damping or offsets"},
                                                            {24, 0x1E, "table of initial"},
                                                            {7, 0x40, "reserved bit of byte 7"},
                                                            {9, 0x40, "interleaving depth is 65"},
                                                            {3, 0x7F, "cannot hold"}}) {
    std::string changed = stream;
    changed[change.byte] = static_cast<char>(changed[change.byte] | change.bits);
    EXPECT_TRUE(refuses([&] { decode_all(changed); }, {change.phrase}));
  }
}

TEST(Ccsds123Decoder, refuses_every_truncation_and_anything_after_the_end) {
  Random random(4);
  for (const std::size_t depth : {0U, 1U, 3U}) {
    const std::string stream = random_stream(
        random, {.samples = 5, .lines = 4, .bands = 3, .interleave_depth = depth, .word_bytes = 8});
    for (std::size_t bytes = 0; bytes < stream.size(); ++bytes)
      EXPECT_TRUE(refuses([&] { decode_all(stream.substr(0, bytes)); }, {"cut short"})) << bytes;
    EXPECT_TRUE(refuses([&] { decode_all(stream + '\0'); }, {"something after it"}));
  }
}

/// With no checksum, damage can give another valid stream. It must then be exactly that.
TEST(Ccsds123Decoder, a_mutated_stream_is_refused_or_is_what_its_values_encode_to) {
  const char* wanted = std::getenv("SWATHE_MUTATIONS");
  const std::size_t trials = wanted == nullptr ? 20000 : std::stoul(wanted);
  Executor exec({.backend = Backend::cpu, .threads = 1});
  Random random(5);
  std::string original;
  std::size_t refused = 0;
  for (std::size_t trial = 0; trial < trials; ++trial) {
    if (trial % 50 == 0) original = random_stream(random, random_header(random, trial % 100 == 0));
    std::string stream = original;
    for (int changes = between(random, 1, 3); changes > 0; --changes) {
      // Byte 0 is the user's, and means nothing.
      const std::size_t at = 1 + random.below(random.below(2) == 0 ? 18 : stream.size() - 1);
      stream[at] = static_cast<char>(stream[at] ^ 1U << random.below(8));
    }
    Bytes decoded;
    try {
      decoded = decode_all(stream);
    } catch (const std::invalid_argument&) {
      ++refused;
      continue;
    }
    const Header header = parse_header(stream).header;
    if (header.is_lossless()) {
      ASSERT_TRUE(encode(exec, header, {4}, decoded) == stream) << trial;
    }
  }
  EXPECT_GT(refused, trials / 2);
}

}  // namespace
}  // namespace swathe::kernels::ccsds123
