#include "hal/storage/samples.hpp"

#include <array>
#include <vector>

#include <gtest/gtest.h>

#include "hal/sensor/replay_sensor.hpp"
#include "hal/storage/envi_header.hpp"
#include "hal/storage/envi_writer.hpp"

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

TEST(Samples, packing_an_odd_count_loses_nothing) {
  const std::vector<std::uint16_t> values{4095, 0, 0x123, 0xABC, 0xF01};
  for (const SampleType type : {SampleType::mono12p, SampleType::mono12packed}) {
    std::vector<std::byte> bytes(LineFormat{5, 1, type}.line_bytes());
    ASSERT_EQ(bytes.size(), 8U);
    std::vector<std::uint16_t> unpacked(values.size());
    pack_values(type, values, bytes);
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
