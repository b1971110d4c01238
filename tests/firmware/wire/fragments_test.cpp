#include "firmware/wire/fragments.hpp"

#include <gtest/gtest.h>

#include "firmware/wire/send_window.hpp"
#include "kernels/core/random.hpp"

namespace swathe::firmware {
namespace {

TEST(Fragments, they_fit_the_link_and_join_again_whatever_the_sizes) {
  kernels::Random random(1);
  for (int round = 0; round < 200; ++round) {
    Packet whole{{std::string(random.below(65), 'v'), 1, kMostSequence - 1, Priority::bulk, 9, 15},
                 {}};
    for (std::size_t left = random.below(5000); left > 0; --left)
      whole.payload += char(random.below(256));
    const std::size_t packet_bytes = 256 + random.below(500);
    const std::uint32_t count = count_fragments(whole, packet_bytes);
    Reassembler reassembler(1 << 20);
    std::optional<Packet> joined;
    for (std::uint32_t index = count; index-- > 0;) {
      ASSERT_FALSE(joined);
      joined = reassembler.add(unseal(seal_fragment(whole, index, count), packet_bytes));
    }
    EXPECT_EQ(joined.value().payload, whole.payload);
    EXPECT_EQ(joined.value().envelope, whole.envelope);
  }
}

TEST(Fragments, unfinished_messages_are_forgotten_oldest_first) {
  Reassembler reassembler(10'000);
  const auto half = [&](std::uint64_t sequence, std::uint32_t index) {
    return reassembler.add({{"v", 1, sequence, {}, 0, 0, index, 1}, std::string(1000, 'x')})
        .has_value();
  };
  for (std::uint64_t sequence = 0; sequence < 20; ++sequence) half(sequence, 0);
  EXPECT_TRUE(half(19, 1));
  EXPECT_FALSE(half(0, 1));
}

TEST(Fragments, together_they_may_not_exceed_the_limit_of_a_message) {
  Reassembler reassembler(4 * kMostPacketBytes);
  const std::string piece(kMostPacketBytes / 2 + 1, 'x');
  reassembler.add({{"v", 1, 1, {}, 0, 0, 0, 9}, piece});
  EXPECT_THROW(reassembler.add({{"v", 1, 1, {}, 0, 0, 1, 9}, piece}), BadPacket);
}

TEST(Fragments, all_go_again_if_the_other_end_has_forgotten_some) {
  SendWindow window({256, 10'000, std::chrono::seconds(1)});
  window.add({{"v", 1, 7}, std::string(300, 'x')});
  window.sent({});
  window.sent({});
  window.acknowledge(1, {{}, {{7, 0}}});
  EXPECT_FALSE(window.next_priority());
  window.acknowledge(1, {{}, {{7, 1}}});
  EXPECT_EQ(unseal(window.next()).envelope.fragment, 0U);
}

}  // namespace
}  // namespace swathe::firmware
