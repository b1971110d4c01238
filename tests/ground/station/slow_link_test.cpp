// A vehicle's sender and a station, joined by the radio's channels on a virtual clock.

#include <algorithm>
#include <iostream>

#include <gtest/gtest.h>

#include "firmware/downlink/sender.hpp"
#include "ground/station/receiver.hpp"
#include "sim/radio_channel.hpp"
#include "tests/support/data.hpp"

namespace swathe::ground {
namespace {

using namespace std::chrono_literals;
using firmware::Priority;
using std::chrono::nanoseconds;

struct Air final : hal::Clock {
  struct Sent {
    nanoseconds time;
    std::size_t bytes;
    Priority priority;
  };

  explicit Air(const sim::RadioFaults& faults) : down(faults, 1), up(faults, 2) {}
  nanoseconds now() const override { return time; }
  void sleep_until(nanoseconds until) override { time = until; }

  std::optional<std::string> take(sim::RadioChannel& channel) const {
    if (channel.arrived(time) == nullptr) return {};
    std::string packet = *channel.arrived(time);
    channel.pop();
    return packet;
  }

  sim::RadioChannel down;
  sim::RadioChannel up;
  nanoseconds time{};
  std::vector<Sent> sent;
};

struct VehicleEnd final : hal::VehicleLink {
  explicit VehicleEnd(Air& shared) : air(shared) {}
  std::uint64_t connection() override { return 1; }
  bool send(std::string_view packet) override {
    air.sent.push_back({air.time, packet.size(), firmware::unseal(packet).envelope.priority});
    air.down.put(std::string(packet), air.time);
    return true;
  }
  std::optional<std::string> receive() override { return air.take(air.up); }
  void wait(nanoseconds /*timeout*/) override {}
  void wake() override {}

  Air& air;
};

struct StationEnd final : hal::StationLink {
  explicit StationEnd(Air& shared) : air(shared) {}
  std::string endpoint() const override { return {}; }
  std::optional<Incoming> receive() override {
    const std::optional<std::string> packet = air.take(air.down);
    return packet ? std::optional(Incoming{"peer", *packet}) : std::nullopt;
  }
  void reply(std::string_view /*peer*/, std::string_view packet) override {
    EXPECT_LE(packet.size(), firmware::kLeastLinkPacketBytes);
    air.up.put(std::string(packet), air.time);
  }
  void wait(nanoseconds /*timeout*/) override {}
  void wake() override {}

  Air& air;
};

struct Pass {
  Pass(const firmware::SenderOptions& options, const sim::RadioFaults& faults)
      : air(faults), sender(outbox, vehicle, options) {
    outbox.resume_or_begin({std::string(64, 'v'), ""},
                           {encode_message(firmware::Manifest{1, 1, 1})});
  }

  void queue(std::size_t count, std::size_t bytes, Priority priority = Priority::map) {
    outbox.add(std::vector<firmware::OutboxEntry>(
        count, {encode_message(firmware::Event{.text = std::string(bytes, 'x')}), priority}));
  }

  void run_until(nanoseconds end, nanoseconds tick = 20ms) {
    for (; air.time < end && !sender.idle(); air.time += tick) {
      sender.advance(air.time);
      receiver.receive(receiver.take_batch());
    }
  }

  /// Of the cap, in the ten seconds from `start`.
  double share(nanoseconds start, double rate_bit_s) const {
    double bits = 0;
    for (const Air::Sent& sent : air.sent) {
      if (sent.time >= start && sent.time <= start + 10s)
        bits += 8.0 * static_cast<double>(sent.bytes);
    }
    return bits / 10 / rate_bit_s;
  }

  test::TemporaryFolder folder;
  Air air;
  VehicleEnd vehicle{air};
  StationEnd station{air};
  firmware::Outbox outbox{folder / "vehicle"};
  firmware::Sender sender;
  Archive archive{folder.path()};
  Troubles troubles{air};
  Receiver receiver{folder.path(), archive, station, air, troubles};
};

TEST(SlowLink, a_cap_of_9600_is_filled_and_kept_over_a_round_trip_of_two_seconds) {
  Pass pass({.rate_bit_s = 9600}, {.delay_ms = 1000});
  pass.queue(10, 20'000);
  pass.run_until(60s);
  std::vector<double> shares;
  for (const Air::Sent& sent : pass.air.sent) {
    if (sent.time < 49s)
      shares.insert(shares.end(), {pass.share(sent.time, 9600), pass.share(sent.time + 1ns, 9600)});
  }
  const auto [least, most] = std::ranges::minmax(shares);
  std::cout << "ten seconds carry " << least << " to " << most << " of the cap\n";
  EXPECT_GE(least, 0.85);
  EXPECT_LE(most, 1.05);
  EXPECT_EQ(pass.receiver.counts().duplicates, 0U);
}

TEST(SlowLink, an_alert_behind_a_long_backlog_goes_out_next) {
  Pass pass({.rate_bit_s = 9600}, {.delay_ms = 1000});
  pass.queue(100, 20'000);
  pass.run_until(5s);
  const std::size_t before = pass.air.sent.size();
  pass.queue(1, 50, Priority::alert);
  pass.run_until(6s);
  EXPECT_EQ(pass.air.sent.at(before).priority, Priority::alert);
  EXPECT_LE(pass.air.sent.at(before).time, 5s + 400ms);
}

TEST(SlowLink, the_window_fills_a_fast_link_with_a_round_trip_of_two_seconds) {
  Pass pass({.rate_bit_s = 8e6}, {.delay_ms = 1000});
  pass.queue(220, 60'000);
  pass.run_until(11s, 50ms);
  EXPECT_GE(pass.share(1s, 8e6), 0.95);
}

TEST(SlowLink, large_messages_cross_a_faulty_radio_in_packets_of_256_bytes) {
  Pass pass({.resend_after = 3s, .rate_bit_s = 64'000, .most_packet_bytes = 256},
            {.delay_ms = 300, .loss_share = 0.1, .repeat_share = 0.1, .damage_share = 0.1});
  pass.queue(5, 20'000);
  pass.run_until(10min, 100ms);
  EXPECT_TRUE(pass.sender.idle());
  EXPECT_EQ(pass.receiver.counts().stored, 6U);
  EXPECT_GT(pass.receiver.counts().damaged, 0U);
  EXPECT_EQ(std::ranges::max(pass.air.sent, {}, &Air::Sent::bytes).bytes / 257, 0U);
  // A packet and its acknowledgement both arrive two times in three, and over half of it is
  // payload.
  EXPECT_LT(pass.sender.counts().bytes_sent, 3 * 100'000U);
}

}  // namespace
}  // namespace swathe::ground
