#include "firmware/wire/packet.hpp"

#include <gtest/gtest.h>

#include "firmware/wire/limits.hpp"
#include "firmware/wire/message.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::firmware {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using test::refuses;

const Packet kPacket{{"kite", 0xFEDCBA9876543210, 300, Priority::map, 0xC0FFEE, 2, 1, 3}, "a\0b"s};

std::string with_checksum(std::string bytes) {
  const std::uint32_t sum = checksum(bytes);
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(sum >> shift);
  return bytes;
}

template <class Kind>
Kind round_trip(const Kind& message) {
  return std::get<Kind>(decode_message(encode_message(message)));
}

TEST(Packet, envelope_and_payload_come_back) {
  const Packet packet = unseal(seal(kPacket));
  EXPECT_EQ(packet.envelope, kPacket.envelope);
  EXPECT_EQ(packet.payload, kPacket.payload);
}

TEST(Packet, is_a_version_a_protocol_buffer_and_a_crc32) {
  EXPECT_EQ(checksum("123456789"), 0xCBF43926U);
  EXPECT_EQ(seal({{.vehicle = "v", .sequence = 5}, "p"}), with_checksum("\1\x0a\1v\x18\5\x4a\1p"));
}

TEST(Packet, every_flipped_bit_and_every_truncation_is_noticed) {
  const std::string bytes = seal(kPacket);
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string damaged = bytes;
    damaged[bit / 8] ^= static_cast<char>(1 << bit % 8);
    ASSERT_TRUE(refuses([&] { unseal(damaged); }, {"damaged"}));
    ASSERT_TRUE(refuses([&] { unseal(bytes.substr(0, bit / 8)); }, {"damaged"}));
  }
}

TEST(Packet, a_newer_version_is_named) {
  EXPECT_TRUE(refuses([] { unseal(with_checksum("\2")); }, {"version 2", "version 1"}));
}

TEST(Packet, sizes_are_capped) {
  const std::string huge(kMostPacketBytes + 1, 'x');
  EXPECT_TRUE(refuses([&] { seal({{}, huge}); }, {"16777216"}));
  EXPECT_TRUE(refuses([&] { unseal(huge); }, {"16777216"}));
  EXPECT_TRUE(refuses([] { seal({{std::string(65, 'v')}, ""}); }, {"65 bytes", "64"}));
}

TEST(Message, a_manifest_keeps_names_in_any_encoding) {
  const Manifest manifest = round_trip(Manifest{
      145, 200, 64, 1000, UnixTime(17s), {{"Ma\xEFs", {1, 2, 255}}}, {"full"}, "UTM, 1", "WKT"});
  EXPECT_EQ(manifest.samples, 145U);
  EXPECT_EQ(manifest.bands, 200U);
  EXPECT_EQ(manifest.tile_lines, 64U);
  EXPECT_EQ(manifest.expected_lines, 1000U);
  EXPECT_EQ(manifest.start, UnixTime(17s));
  EXPECT_EQ(manifest.legend.at(0).name, "Ma\xEFs");
  EXPECT_EQ(manifest.legend.at(0).rgb, (std::array<std::uint8_t, 3>{1, 2, 255}));
  EXPECT_EQ(manifest.tiers, std::vector{"full"s});
  EXPECT_EQ(manifest.map_info, "UTM, 1");
  EXPECT_EQ(manifest.coordinate_system, "WKT");
}

TEST(Message, a_tile_keeps_its_lost_lines_times_and_poses) {
  const UnixTime time(1'800'000'000s);
  const hal::Pose pose{47.123456789, -8.5, 120, 0.1F, -0.2F, 3};
  const ClassTile tile =
      round_trip(ClassTile{128, 4, 9, "labels", {1, 2}, {{0, time}, {3, time + 9091us, pose}}});
  EXPECT_EQ(tile.first_line, 128U);
  EXPECT_EQ(tile.lost_lines, (std::vector<std::uint32_t>{1, 2}));
  ASSERT_EQ(tile.fixes.size(), 2U);
  EXPECT_EQ(tile.fixes[0].time, time);
  EXPECT_FALSE(tile.fixes[0].pose);
  EXPECT_EQ(tile.fixes[1].line, 3U);
  EXPECT_EQ(tile.fixes[1].time, time + 9091us);
  EXPECT_NEAR(tile.fixes[1].pose.value().latitude_deg, pose.latitude_deg, 5e-9);
  EXPECT_EQ(tile.fixes[1].pose.value().yaw_rad, pose.yaw_rad);
}

TEST(Message, impossible_tiles_are_refused_at_both_ends) {
  EXPECT_TRUE(refuses([] { encode_message(ClassTile{0, 4096, 4096}); }, {"4194304 pixels"}));
  EXPECT_TRUE(refuses([] { encode_message(ClassTile{~0ULL, 2, 2}); }, {"a flight has"}));
  EXPECT_TRUE(refuses([] { encode_message(ClassTile{0, 2, 2, "", {2}}); }, {"line 2"}));
  // A tile of 4096 lines and 4096 samples.
  EXPECT_TRUE(refuses([] { decode_message("\x12\6\x10\x80\x20\x18\x80\x20"); }, {"4194304"}));
  EXPECT_TRUE(refuses([] { decode_message("\x12\x7f"); }, {"malformed"}));
}

TEST(Message, a_flood_of_empty_entries_is_refused_before_it_is_parsed) {
  std::string tile = "\x12\x80\x80\x80\1";  // Two mebibytes follow.
  for (int fix = 0; fix < 1 << 20; ++fix) tile += "\x32\0"s;
  EXPECT_TRUE(refuses([&] { decode_message(tile); }, {"262144 fields"}));
}

TEST(Message, a_kind_from_a_later_release_is_not_an_error) {
  EXPECT_TRUE(std::holds_alternative<UnknownMessage>(decode_message("\xfa\x7f\2hi")));
}

}  // namespace
}  // namespace swathe::firmware
