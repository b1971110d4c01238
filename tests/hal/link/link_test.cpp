#include <thread>

#include <gtest/gtest.h>

#include "hal/link/contacts.hpp"
#include "hal/link/endpoint.hpp"
#include "hal/link/open_link.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::hal {
namespace {

using namespace std::chrono_literals;
using test::refuses;

const LinkOptions kAnyPort{"tcp://127.0.0.1:*", 1000};

std::uint64_t next_connection(VehicleLink& link, std::uint64_t before = 0) {
  for (;; link.wait(kForever)) {
    if (const std::uint64_t connection = link.connection(); connection > before) return connection;
  }
}

template <class Link>
auto next_message(Link& link) {
  for (;; link.wait(kForever)) {
    if (auto message = link.receive()) return *message;
  }
}

TEST(ZeroMqLink, a_reply_goes_to_the_vehicle_that_spoke) {
  const auto station = listen_link(kAnyPort);
  const auto first = connect_link({station->endpoint(), 1000});
  const auto second = connect_link({station->endpoint(), 1000});
  for (const auto& [vehicle, name] : {std::pair{first.get(), "first"}, {second.get(), "second"}}) {
    next_connection(*vehicle);
    ASSERT_TRUE(vehicle->send(name));
    const auto [peer, message] = next_message(*station);
    station->reply(peer, "to " + message);
  }
  EXPECT_EQ(next_message(*first), "to first");
  EXPECT_EQ(next_message(*second), "to second");
}

TEST(ZeroMqLink, a_station_that_comes_back_is_a_new_connection) {
  auto station = listen_link(kAnyPort);
  const LinkOptions options{station->endpoint(), 1000};
  const auto vehicle = connect_link(options);
  const std::uint64_t first = next_connection(*vehicle);
  station.reset();
  while (vehicle->connection() != 0) vehicle->wait(kForever);
  EXPECT_FALSE(vehicle->send("into the void"));

  station = listen_link(options);
  next_connection(*vehicle, first);
  ASSERT_TRUE(vehicle->send("again"));
  EXPECT_EQ(next_message(*station).message, "again");
}

TEST(ZeroMqLink, an_oversized_message_is_not_delivered_and_service_goes_on) {
  const auto station = listen_link(kAnyPort);
  const auto vehicle = connect_link({station->endpoint(), 1000});
  const std::uint64_t first = next_connection(*vehicle);
  ASSERT_TRUE(vehicle->send(std::string(1001, 'x')));
  next_connection(*vehicle, first);
  ASSERT_TRUE(vehicle->send("small"));
  EXPECT_EQ(next_message(*station).message, "small");
}

TEST(ZeroMqLink, an_oversized_reply_does_not_end_the_link) {
  const auto station = listen_link(kAnyPort);
  const auto vehicle = connect_link({station->endpoint(), 1000});
  const std::uint64_t first = next_connection(*vehicle);
  ASSERT_TRUE(vehicle->send("hello"));
  station->reply(next_message(*station).peer, std::string(1001, 'x'));
  next_connection(*vehicle, first);
  ASSERT_TRUE(vehicle->send("again"));
  EXPECT_EQ(next_message(*station).message, "again");
}

TEST(ZeroMqLink, the_right_station_is_found_after_a_wrong_one) {
  const KeyPair ours = generate_keys();
  const KeyPair theirs = generate_keys();
  for (const LinkMode mode : {LinkMode::automatic, LinkMode::pub}) {
    // One wants no keys, and the other wants other keys.
    for (const auto& wrong_keys : {std::optional<KeyPair>(), {theirs}}) {
      auto station = listen_link({kAnyPort.endpoint, 1000, mode, wrong_keys,
                                  std::vector(wrong_keys ? 1 : 0, theirs.public_key)});
      const std::string endpoint = station->endpoint();
      const auto vehicle = connect_link({endpoint, 1000, mode, ours, {theirs.public_key}});
      for (int turn = 0; turn < 100; ++turn, station->wait(2ms)) {
        EXPECT_FALSE(station->receive());
        EXPECT_EQ(vehicle->connection(), 0U);
      }
      station.reset();
      station = listen_link({endpoint, 1000, mode, theirs, {ours.public_key}});
      for (; vehicle->connection() == 0; station->wait(2ms)) EXPECT_FALSE(station->receive());
      ASSERT_TRUE(vehicle->send("found"));
      EXPECT_EQ(next_message(*station).message, "found");
    }
  }
}

TEST(ZeroMqLink, another_thread_can_end_a_wait) {
  const auto station = listen_link(kAnyPort);
  const std::jthread waker([&] { station->wake(); });
  station->wait(kForever);
  EXPECT_FALSE(station->receive());
}

TEST(ZeroMqLink, endpoints_that_cannot_work_are_refused) {
  for (const char* endpoint :
       {"127.0.0.1:5", "tcp://127.0.0.1", "tcp://:5", "tcp://127.0.0.1:70000", "tcp://127.0.0.1:*",
        "tcp://127.0.0.1:5x", "inproc://a"}) {
    EXPECT_TRUE(refuses([&] { connect_link({endpoint, 1000}); }, {endpoint}));
  }
  const auto station = listen_link(kAnyPort);
  EXPECT_TRUE(refuses([&] { listen_link({station->endpoint(), 1000}); }, {"already in use"}));
}

TEST(OneWayLink, a_message_arrives_and_nothing_comes_back) {
  for (const auto& [endpoint, mode] :
       {std::pair{"tcp://127.0.0.1:*", LinkMode::pub}, {"udp://127.0.0.1:*", LinkMode::ccsds}}) {
    const auto station = listen_link({endpoint, 1000, mode});
    const auto vehicle = connect_link({station->endpoint(), 1000, mode});
    // A subscription leaves only once its socket is looked at.
    while (vehicle->connection() == 0) station->wait(1ms);
    ASSERT_TRUE(vehicle->send("hello"));
    EXPECT_EQ(next_message(*station).message, "hello");
    EXPECT_FALSE(station->can_reply());
  }
}

TEST(OneWayLink, another_apid_is_passed_over) {
  const auto station = listen_link({"udp://127.0.0.1:*", 1000});
  connect_link({.endpoint = station->endpoint(), .most_message_bytes = 1000, .apid = 7})
      ->send("other");
  connect_link({station->endpoint(), 1000})->send("ours");
  EXPECT_EQ(next_message(*station).message, "ours");
}

TEST(Endpoints, only_loopback_and_ipc_count_as_this_machine) {
  for (const char* text :
       {"ipc://radio", "tcp://127.9.9.9:1", "udp://localhost:1", "tcp://[::1]:1"}) {
    EXPECT_TRUE(parse_endpoint(text, false).is_local()) << text;
  }
  for (const char* text :
       {"tcp://*:1", "tcp://0.0.0.0:1", "tcp://[::]:1", "tcp://127.0.0.1.example:1",
        "tcp://127.0.0.1:0;192.0.2.1:1", "udp://192.0.2.1:1"}) {
    EXPECT_FALSE(parse_endpoint(text, false).is_local()) << text;
  }
}

TEST(Endpoints, an_open_one_needs_keys_or_the_word_insecure) {
  EXPECT_TRUE(refuses([] { listen_link({"tcp://*:*", 1000}); }, {"no keys", "--insecure"}));
  EXPECT_TRUE(
      refuses([] { listen_link({"tcp://127.0.0.1:*", 1000, {}, generate_keys()}); }, {"--allow"}));
  EXPECT_TRUE(refuses([] { listen_link({"udp://127.0.0.1:*", 1000, LinkMode::pub}); }, {"ccsds"}));
}

TEST(Keys, they_read_back_and_a_secret_one_stays_secret) {
  namespace fs = std::filesystem;
  const test::TemporaryFolder folder;
  const KeyPair keys = generate_keys();
  save_keys(keys, folder / "a.key", folder / "a.pub");
  EXPECT_EQ(fs::status(folder / "a.key").permissions(), fs::perms(0600));
  EXPECT_EQ(load_secret_key(folder / "a.key").public_key, keys.public_key);
  EXPECT_EQ(load_public_keys({folder.path()}), std::vector{keys.public_key});
  EXPECT_EQ(load_public_key(folder.write("mailed", "\xEF\xBB\xBF" + folder.read("a.pub") + "\r\n")),
            keys.public_key);

  EXPECT_TRUE(
      refuses([&] { save_keys(keys, folder / "a.key", folder / "b.pub"); }, {"a.key", "exists"}));
  EXPECT_TRUE(refuses([&] { load_public_key(folder / "a.key"); }, {"is a secret key"}));
  EXPECT_TRUE(
      refuses([&] { load_public_key(folder.write("cut", folder.read("a.pub").substr(0, 50))); },
              {"not a key"}));
  fs::permissions(folder / "a.key", fs::perms(0644));
  EXPECT_TRUE(refuses([&] { load_secret_key(folder / "a.key"); }, {"0600"}));
}

TEST(Timetables, intervals_are_in_seconds_or_dates_and_may_repeat) {
  const Timetable orbit{parse_intervals("10/20, 50/60").value(), 100};
  EXPECT_FALSE(orbit.at(5s).inside);
  EXPECT_EQ(orbit.at(5s).lasts, 5s);
  EXPECT_TRUE(orbit.at(212s).inside);
  EXPECT_EQ(orbit.at(260s).lasts, 50s);
  const Timetable pass{parse_intervals("1970-01-02T00:00:00Z/1970-01-02T00:10:00Z").value()};
  EXPECT_TRUE(pass.at(0s, 24h + 9min).inside);
  EXPECT_FALSE(pass.at(0s, 24h + 10min).inside);
  for (const char* text : {"5", "5/5", "-1/2", "nan/3", "1/inf", "1/2/3",
                           "2027-02-30T00:00:00Z/2027-03-09T00:00:00Z"}) {
    EXPECT_FALSE(parse_intervals(text)) << text;
  }
}

}  // namespace
}  // namespace swathe::hal
