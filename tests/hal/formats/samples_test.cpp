#include "hal/formats/samples.hpp"

#include <array>
#include <vector>

#include <gtest/gtest.h>

#include "hal/formats/envi_header.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/sensor/replay_sensor.hpp"

namespace swathe::hal {
namespace {

TEST(Samples, packed_types_follow_the_pixel_format_convention) {
  constexpr std::array kBytes{std::byte{0x21}, std::byte{0x43}, std::byte{0x65}};
  std::array<float, 2> pixels{};
  decode_line({2, 1, SampleType::mono12p}, kBytes, {}, pixels);
  EXPECT_EQ(pixels, (std::array<float, 2>{0x321, 0x654}));
  decode_line({2, 1, SampleType::mono12packed}, kBytes, {}, pixels);
  EXPECT_EQ(pixels, (std::array<float, 2>{0x213, 0x654}));
}

TEST(Samples, an_odd_count_ends_in_half_a_byte) {
  constexpr std::array<std::uint8_t, 5> kBytes{0x21, 0x43, 0x65, 0x87, 0x09};
  ASSERT_EQ((LineFormat{3, 1, SampleType::mono12p}.line_bytes()), kBytes.size());
  std::vector<std::uint16_t> values(3);
  unpack_values(SampleType::mono12p, std::as_bytes(std::span(kBytes)), values);
  EXPECT_EQ(values, (std::vector<std::uint16_t>{0x321, 0x654, 0x987}));
  unpack_values(SampleType::mono12packed, std::as_bytes(std::span(kBytes)), values);
  EXPECT_EQ(values, (std::vector<std::uint16_t>{0x213, 0x654, 0x879}));
}

TEST(Samples, packed_values_unpack_as_they_were) {
  const std::vector<std::uint16_t> values{0x321, 0xFED, 0x987};
  for (const SampleType type : {SampleType::mono12p, SampleType::mono12packed}) {
    std::array<std::byte, 5> bytes{};
    pack_values(type, values, bytes);
    std::vector<std::uint16_t> unpacked(values.size());
    unpack_values(type, bytes, unpacked);
    EXPECT_EQ(unpacked, values);
  }
}

TEST(Samples, a_headers_scaling_and_bad_bands_survive_a_copy_and_reach_the_sensor) {
  const CubeFile file = parse_envi_header(
      "ENVI\nsamples = 1\nlines = 1\nbands = 2\ndata type = 2\ninterleave = bil\nbbl = {1, 0}\n"
      "data gain values = {2, 4}\ndata offset values = {8, -8}\nreflectance scale factor = 16\n");
  const SensorInfo info = describe_cube(parse_envi_header(format_envi_header(file.header)).header);
  EXPECT_EQ(info.bad_bands, (std::vector<bool>{false, true}));
  EXPECT_EQ(info.gains, (std::vector<double>{0.125, 0.25}));
  EXPECT_EQ(info.offsets, (std::vector<double>{0.5, -0.5}));
}

}  // namespace
}  // namespace swathe::hal
