#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "hal/link/open_link.hpp"
#include "hal/link/space_packet.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::hal {
namespace {

struct Recovered {
  std::vector<std::string> intact;
  std::size_t damaged = 0;
  std::string warnings;
};

/// An intact message is one letter, repeated.
Recovered read_packet_file(const std::string& contents) {
  const auto is_intact = [](std::string_view message) {
    return message.front() >= 'a' && message.find_first_not_of(message.front()) == message.npos;
  };
  const test::TemporaryFolder folder;
  const auto link = listen_link({.endpoint = "file://" + folder.write("pass", contents).string(),
                                 .most_message_bytes = 65536,
                                 .is_intact = is_intact});
  Recovered recovered;
  while (!link->has_ended()) {
    const auto incoming = link->receive();
    if (incoming && is_intact(incoming->message)) recovered.intact.push_back(incoming->message);
    if (incoming && !is_intact(incoming->message)) ++recovered.damaged;
  }
  for (const std::string& warning : link->take_warnings()) recovered.warnings += warning;
  return recovered;
}

TEST(PacketFile, megabytes_of_the_largest_packets_are_read_among_others) {
  std::string contents;
  std::vector<std::string> ours;
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    contents += space_packet(100, 0, ours.emplace_back(65536, letter));
    for (int i = 0; i < (letter == 'c' ? 40 : 1); ++i)
      contents += space_packet(SpacePacketHeader::kIdleApid, 0, std::string(60001, 'x'));
  }
  const Recovered recovered = read_packet_file(contents);
  EXPECT_TRUE(recovered.intact == ours);
  EXPECT_EQ(recovered.damaged, 0);
  EXPECT_EQ(recovered.warnings, "");
}

TEST(PacketFile, any_damaged_header_costs_only_its_own_packet) {
  const std::string last = space_packet(100, 2, "ccc");
  for (const std::uint16_t apid : {100, 7}) {
    for (std::size_t bit = 0; bit < 8 * SpacePacketHeader::kBytes; ++bit) {
      std::string middle = space_packet(apid, 1, "12345");
      middle[bit / 8] = static_cast<char>(middle[bit / 8] ^ 0x80 >> bit % 8);
      const Recovered recovered = read_packet_file(space_packet(100, 0, "aa") + middle + last);
      EXPECT_EQ(recovered.intact, (std::vector<std::string>{"aa", "ccc"})) << bit;
      if (bit >= 32) {
        EXPECT_NE(recovered.warnings.find("11 bytes"), std::string::npos) << bit;
      }
    }
  }
}

TEST(PacketFile, a_cut_anywhere_in_the_last_packet_is_reported) {
  const std::string last = space_packet(100, 1, "bbbb");
  for (std::size_t bytes = 1; bytes < last.size(); ++bytes) {
    const Recovered recovered =
        read_packet_file(space_packet(100, 0, "aa") + last.substr(0, bytes));
    EXPECT_EQ(recovered.intact.size(), 1);
    EXPECT_NE(recovered.warnings.find("cut off"), std::string::npos) << bytes;
  }
}

TEST(PacketFile, a_file_without_messages_is_refused) {
  EXPECT_TRUE(test::refuses([] { read_packet_file(""); }, {"no packet", "APID 100"}));
  EXPECT_TRUE(test::refuses([] { read_packet_file(space_packet(9, 0, "aa")); }, {"APIDs 9"}));
  std::string headers;
  while (headers.size() < 200000)
    headers += space_packet(100, 0, std::string(65536, 'x')).substr(0, 6);
  EXPECT_TRUE(test::refuses([&] { read_packet_file(headers); }, {"lead nowhere"}));
}

}  // namespace
}  // namespace swathe::hal
