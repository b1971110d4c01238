// Which vehicle gets a command, and in what order.

#include "ground/station/command_queue.hpp"
#include "tests/ground/station/scripted_station.hpp"

namespace swathe::ground {
namespace {

using namespace std::chrono_literals;

class Commanding : public ScriptedStation {
 protected:
  using Peers = std::set<std::string>;

  void report(const Speaker& speaker) { say(speaker, sequence++, firmware::Health{}); }

  void acknowledge(Speaker speaker, std::uint64_t id) {
    speaker.flight = 0;
    say(speaker, 0, firmware::Ack{{id}});
  }

  Peers peers_sent(std::uint64_t id) {
    let_pass(1s);
    Peers peers;
    for (const Reply& sent : commands) {
      if (sent.packet.envelope.sequence == id) peers.insert(sent.peer);
    }
    return peers;
  }

  void fly_both() {
    for (int turn = 0; turn < 3; ++turn, let_pass(1s)) {
      report(first);
      report(second);
    }
  }

  const CommandQueue queue{maps};
  const Speaker first{"first", 1};
  const Speaker second{"second", 2};
  std::uint64_t sequence = 0;
};

TEST_F(Commanding, of_two_vehicles_with_one_name_only_the_first_is_commanded) {
  fly_both();
  EXPECT_TRUE(has_had("same_name"));
  const std::uint64_t id = queue.add("kite", {"stop"});
  fly_both();
  EXPECT_EQ(peers_sent(id), Peers{"first"});
  EXPECT_NE(queue.warning(id).value().find("0000000000000001"), std::string::npos);

  // Both radios fade, and the second vehicle is back sooner.
  gone = {"first", "second"};
  report({"second again", 2});
  let_pass(60s);
  EXPECT_EQ(peers_sent(id), Peers{"first"});
  report({"first again", 1});
  EXPECT_EQ(peers_sent(id), (Peers{"first", "first again"}));
}

TEST_F(Commanding, the_second_gets_the_name_once_the_first_has_landed_but_not_its_command) {
  fly_both();
  const std::uint64_t unanswered = queue.add("kite", {"stop"});
  let_pass(1s);
  say(first, sequence++, firmware::FlightEnd{});
  gone = {"first"};
  EXPECT_EQ(peers_sent(unanswered), Peers{"first"});
  EXPECT_FALSE(queue.result(unanswered).done);
  EXPECT_EQ(peers_sent(queue.add("kite", {"status"})), Peers{"second"});
}

TEST_F(Commanding, a_vehicle_that_restarts_keeps_its_name_without_a_warning) {
  report(first);
  gone = {"first"};
  report(second);
  const std::uint64_t id = queue.add("kite", {"status"});
  EXPECT_EQ(peers_sent(id), Peers{"second"});

  // This time the old connection is left open.
  report({"third", 3});
  let_pass(31s);
  EXPECT_EQ(peers_sent(id), (Peers{"second", "third"}));
  EXPECT_FALSE(has_had("same_name"));
  EXPECT_FALSE(queue.warning(id));
}

TEST_F(Commanding, a_name_stays_with_its_key_until_a_user_frees_it) {
  const Speaker stranger{"second", 2, "another-key"};
  report({"first", 1, "a-key"});
  start();
  const std::uint64_t id = queue.add("kite", {"stop"});
  EXPECT_TRUE(say(stranger, sequence++, firmware::CommandResult{id, true}));
  EXPECT_EQ(peers_sent(id), Peers{});
  EXPECT_EQ(queue.state(id), CommandQueue::State::queued);
  EXPECT_TRUE(has_had("wrong_key"));
  EXPECT_TRUE(queue.warning(id));

  EXPECT_EQ(folder.read("maps/commands/keys.txt"), "a-key kite\n");
  folder.write("maps/commands/keys.txt", "");
  let_pass(1s);
  report(stranger);
  EXPECT_EQ(peers_sent(id), Peers{"second"});
}

TEST_F(Commanding, a_stop_overtakes_a_model_but_a_tier_does_not) {
  report(first);
  const std::uint64_t model = queue.add("kite", {"model", {}, std::string(100'000, 'm')});
  const std::uint64_t tier = queue.add("kite", {"tier", {"1"}});
  const std::uint64_t stop = queue.add("kite", {"stop"});
  const std::uint64_t resume = queue.add("kite", {"start"});
  EXPECT_EQ(peers_sent(stop), Peers{"first"});
  EXPECT_EQ(peers_sent(resume), Peers{});
  acknowledge(first, stop);
  EXPECT_EQ(peers_sent(resume), Peers{"first"});
  acknowledge(first, resume);
  EXPECT_EQ(peers_sent(tier), Peers{});
  acknowledge(first, model);
  EXPECT_EQ(peers_sent(tier), Peers{"first"});
}

}  // namespace
}  // namespace swathe::ground
