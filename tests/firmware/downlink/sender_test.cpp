#include "firmware/downlink/sender.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include <gtest/gtest.h>

#include "tests/support/data.hpp"

namespace swathe::firmware {
namespace {

using namespace std::chrono_literals;
using Sequences = std::vector<std::uint64_t>;

struct FakeLink final : hal::VehicleLink {
  std::uint64_t connection() override { return number; }
  bool send(std::string_view message) override {
    if (sent.size() >= room) return false;
    sent.push_back(unseal(message).envelope.sequence);
    return true;
  }
  std::optional<std::string> receive() override {
    if (replies.empty()) return {};
    std::string reply = replies.front();
    replies.pop_front();
    return reply;
  }
  void wait(std::chrono::nanoseconds /*timeout*/) override {}
  void wake() override {}

  std::uint64_t number = 1;
  std::size_t room = 1000;
  Sequences sent;
  std::deque<std::string> replies;
};

class SenderTest : public testing::Test {
 protected:
  SenderTest() {
    outbox.resume_or_begin({"kite", "replay:1"}, {"manifest"});
    outbox.add(std::vector<OutboxEntry>(2, {"tile"}));
  }

  Sequences sent_at(std::chrono::nanoseconds now) {
    sender.advance(now);
    return std::exchange(link.sent, {});
  }
  void acknowledge(Sequences sequences) {
    link.replies.push_back(
        seal({{"kite", outbox.flight()}, encode_message(Ack{std::move(sequences)})}));
  }

  test::TemporaryFolder folder;
  Outbox outbox{folder.path()};
  FakeLink link;
  Sender sender{outbox, link, {10s}};
};

TEST_F(SenderTest, a_good_link_carries_each_packet_once) {
  EXPECT_EQ(sent_at(0s), (Sequences{0, 1, 2}));
  EXPECT_EQ(sent_at(1s), Sequences{});
  EXPECT_EQ(outbox.size(), 3U) << "sent is not delivered";
  acknowledge({0, 1, 2});
  EXPECT_EQ(sender.advance(2s), hal::kForever);
  EXPECT_EQ(outbox.size(), 0U);
  EXPECT_EQ(sender.counts().packets_sent, 3U);
}

TEST_F(SenderTest, a_link_that_is_down_needs_no_attention) {
  link.number = 0;
  EXPECT_EQ(sender.advance(0s), hal::kForever);
  EXPECT_EQ(link.sent, Sequences{});
}

TEST_F(SenderTest, a_full_link_skips_nothing) {
  link.room = 2;
  EXPECT_EQ(sent_at(0s), (Sequences{0, 1}));
  EXPECT_EQ(sent_at(1s), Sequences{2});
}

TEST_F(SenderTest, reconnection_repeats_what_was_not_acknowledged) {
  sent_at(0s);
  acknowledge({1});
  link.number = 2;
  EXPECT_EQ(sent_at(1s), (Sequences{0, 2}));
}

TEST_F(SenderTest, silence_repeats_packets_ever_more_rarely) {
  sent_at(0s);
  acknowledge({0, 1});
  EXPECT_EQ(sender.advance(5s), 10s);
  EXPECT_EQ(sent_at(14s), Sequences{});
  EXPECT_EQ(sent_at(15s), Sequences{2});
  EXPECT_EQ(sent_at(34s), Sequences{});
  EXPECT_EQ(sent_at(35s), Sequences{2});
}

TEST_F(SenderTest, only_a_window_of_a_backlog_is_in_flight) {
  outbox.add(std::vector<OutboxEntry>(40, {std::string(1 << 15, 'x')}));
  EXPECT_EQ(sent_at(0s).size(), 3U + 32);
  acknowledge({0, 1, 2, 3});
  EXPECT_EQ(sent_at(1s), Sequences{35});
}

TEST_F(SenderTest, a_packet_that_a_later_one_has_overtaken_is_repeated_at_once) {
  sent_at(0s);
  acknowledge({1});
  EXPECT_EQ(sent_at(1s), Sequences{0});
}

TEST_F(SenderTest, a_packet_that_the_ground_keeps_refusing_does_not_take_over_the_link) {
  std::size_t repeats = 0;
  for (int round = 0; round < 50; ++round) {
    outbox.add(std::vector<OutboxEntry>{{"tile"}});
    Sequences sent = sent_at(round * 1ms);
    repeats += std::erase(sent, 0);
    acknowledge(sent);
  }
  EXPECT_LE(repeats, 10U);
}

TEST_F(SenderTest, nothing_leaves_outside_a_contact) {
  Sender orbiting(outbox, link, {.contacts = {{{10, 20}}, 100}});
  EXPECT_EQ(orbiting.advance(4s), 6s);
  EXPECT_EQ(link.sent, Sequences{});
  orbiting.advance(10s);
  outbox.add(std::vector<OutboxEntry>{{"late"}});
  orbiting.advance(20s);
  EXPECT_EQ(std::exchange(link.sent, {}), (Sequences{0, 1, 2}));
  orbiting.advance(110s);
  EXPECT_EQ(link.sent, (Sequences{0, 1, 2, 3}));
}

TEST_F(SenderTest, without_acknowledgements_a_packet_leaves_once_and_the_manifest_is_repeated) {
  Sender one_way(outbox, link, {.acknowledged = false, .manifest_every = 30s});
  EXPECT_EQ(one_way.advance(0s), 30s);
  EXPECT_TRUE(one_way.idle());
  one_way.advance(30s);
  EXPECT_EQ(link.sent, (Sequences{0, 1, 2, 0}));
}

TEST_F(SenderTest, a_damaged_acknowledgement_removes_nothing) {
  sent_at(0s);
  acknowledge({0});
  link.replies.back()[3] ^= 1;
  acknowledge({1});
  sender.advance(1s);
  EXPECT_EQ(outbox.size(), 2U);
  EXPECT_EQ(sender.counts().packets_refused, 1U);
}

TEST_F(SenderTest, a_station_that_lacks_the_preamble_gets_it_again_but_not_at_every_request) {
  outbox.add(
      std::vector<OutboxEntry>{{.payload = "codebook", .role = OutboxEntry::Role::preamble}});
  const std::uint64_t flight = outbox.flight();
  outbox.resume_or_begin({"kite", ""}, {"the next flight's manifest"});
  sent_at(0s);
  acknowledge({0});
  const auto ask = [&](Sequences received) {
    link.replies.push_back(
        seal({{"kite", flight}, encode_message(Ack{std::move(received), {}, true})}));
  };
  ask({0, 1, 2, 3});
  EXPECT_EQ(sent_at(1s), (Sequences{0, 3}));
  ask({0, 3});
  EXPECT_EQ(sent_at(2s), Sequences{});
  ask({});
  EXPECT_EQ(sent_at(6s), (Sequences{0, 3}));
}

TEST_F(SenderTest, on_a_one_way_link_the_codebook_is_repeated_within_a_tenth_of_the_cap) {
  outbox.add(std::vector<OutboxEntry>{
      {.payload = std::string(10'000, 'c'), .role = OutboxEntry::Role::preamble}});
  Sender one_way(outbox, link, {.rate_bit_s = 1e6, .acknowledged = false, .manifest_every = 1s});
  Sender slow(outbox, link, {.rate_bit_s = 8e3, .acknowledged = false, .manifest_every = 1s});
  const auto codebook_packets = [&](Sender& sending) {
    link.sent.clear();
    for (auto now = 0ms; now < 29s; now += 100ms) sending.advance(now);
    return std::ranges::count(link.sent, 3U);
  };
  EXPECT_EQ(codebook_packets(one_way), 7);
  const auto fragments = codebook_packets(slow);
  EXPECT_GE(fragments, 10'000 / 350);
  EXPECT_LT(fragments, 2 * 10'000 / 350) << "it was repeated more than once";
}

TEST_F(SenderTest, the_link_is_down_only_after_a_grace_and_within_a_contact) {
  Sender orbiting(outbox, link, {.contacts = {{{100, 200}}}});
  link.number = 0;
  const auto reason_at = [&](std::chrono::seconds now) {
    orbiting.advance(now);
    return orbiting.condition().reason;
  };
  for (const auto now : {0s, 99s, 100s, 109s}) EXPECT_EQ(reason_at(now), "");
  EXPECT_EQ(reason_at(110s), "down");
  link.number = 1;
  EXPECT_EQ(reason_at(111s), "");
  EXPECT_EQ(reason_at(171s), "refusing");
  acknowledge({0});
  EXPECT_EQ(reason_at(172s), "");
}

TEST_F(SenderTest, dropping_at_the_quota_shows_for_a_minute) {
  Outbox small(folder / "small", 1000);
  small.resume_or_begin({"kite", ""}, {"manifest"});
  Sender sending(small, link, {.acknowledged = false});
  small.add(std::vector<OutboxEntry>(10, {"tile", Priority::map}));
  sending.advance(0s);
  sending.advance(59s);
  EXPECT_EQ(sending.condition().reason, "dropping");
  sending.advance(60s);
  EXPECT_EQ(sending.condition().state, hal::PartState::good);
}

}  // namespace
}  // namespace swathe::firmware
