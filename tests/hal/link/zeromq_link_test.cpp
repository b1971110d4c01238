#include "hal/link/zeromq_link.hpp"

#include <thread>

#include <gtest/gtest.h>

#include "tests/support/refusal.hpp"

namespace swathe::hal {
namespace {

using test::refuses;

const ZeroMqOptions kAnyPort{"tcp://127.0.0.1:*", 1000};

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
  const auto station = listen_zeromq(kAnyPort);
  const auto first = connect_zeromq({station->endpoint(), 1000});
  const auto second = connect_zeromq({station->endpoint(), 1000});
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
  auto station = listen_zeromq(kAnyPort);
  const ZeroMqOptions options{station->endpoint(), 1000};
  const auto vehicle = connect_zeromq(options);
  const std::uint64_t first = next_connection(*vehicle);
  station.reset();
  while (vehicle->connection() != 0) vehicle->wait(kForever);
  EXPECT_FALSE(vehicle->send("into the void"));

  station = listen_zeromq(options);
  next_connection(*vehicle, first);
  ASSERT_TRUE(vehicle->send("again"));
  EXPECT_EQ(next_message(*station).message, "again");
}

TEST(ZeroMqLink, an_oversized_message_is_not_delivered_and_service_goes_on) {
  const auto station = listen_zeromq(kAnyPort);
  const auto vehicle = connect_zeromq({station->endpoint(), 1000});
  const std::uint64_t first = next_connection(*vehicle);
  ASSERT_TRUE(vehicle->send(std::string(1001, 'x')));
  next_connection(*vehicle, first);
  ASSERT_TRUE(vehicle->send("small"));
  EXPECT_EQ(next_message(*station).message, "small");
}

TEST(ZeroMqLink, another_thread_can_end_a_wait) {
  const auto station = listen_zeromq(kAnyPort);
  const std::jthread waker([&] { station->wake(); });
  station->wait(kForever);
  EXPECT_FALSE(station->receive());
}

TEST(ZeroMqLink, endpoints_that_cannot_work_are_refused) {
  for (const char* endpoint :
       {"127.0.0.1:5", "tcp://127.0.0.1", "tcp://:5", "tcp://127.0.0.1:70000", "tcp://127.0.0.1:*",
        "tcp://127.0.0.1:5x", "inproc://a"}) {
    EXPECT_TRUE(refuses([&] { connect_zeromq({endpoint, 1000}); }, {endpoint}));
  }
  const auto station = listen_zeromq(kAnyPort);
  EXPECT_TRUE(refuses([&] { listen_zeromq({station->endpoint(), 1000}); }, {"already in use"}));
}

}  // namespace
}  // namespace swathe::hal
