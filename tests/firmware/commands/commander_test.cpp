#include "firmware/commands/commander.hpp"

#include <gtest/gtest.h>

#include "tests/support/data.hpp"

namespace swathe::firmware {
namespace {

using Words = std::vector<std::string>;

class CommanderTest : public testing::Test {
 protected:
  CommanderTest() { restart(); }

  void restart(const std::string& mission = "mission") {
    ran.clear();
    commander.emplace(folder.path(), mission);
    const auto run = [this](const Command& command) {
      ran.push_back(command.name + command.data);
      return Commander::Outcome{"ok", command.name == "set" ? "setting" : ""};
    };
    commander->on("once", {run});
    commander->on("set", {run});
    commander->on("exclusive", {run, true});
    commander->restore();
  }

  void give(std::uint64_t id, const std::string& name, const std::string& data = "") {
    Ack receipt;
    commander->receive({{"kite", 0, id}, encode_message(Command{name, {}, data})}, receipt);
    EXPECT_EQ(receipt.sequences, std::vector{id});
  }

  /// Stores the results, and gives their texts.
  Words results() {
    Words texts;
    for (const OutboxEntry& product : commander->advance([] { return Health{}; })) {
      texts.push_back(std::get<CommandResult>(decode_message(product.payload)).text);
      product.on_stored();
    }
    return texts;
  }

  test::TemporaryFolder folder;
  std::optional<Commander> commander;
  Words ran;
};

TEST_F(CommanderTest, a_replayed_command_is_counted_and_not_run_even_after_a_restart) {
  give(5, "once");
  give(5, "once");
  EXPECT_EQ(results(), Words{"ok"});
  EXPECT_EQ(ran, Words{"once"});
  restart();
  give(5, "once");
  give(4, "once", " more");
  EXPECT_EQ(results(), Words{"ok"});
  EXPECT_EQ(ran, Words{"once more"});
  EXPECT_EQ(commander->repeats(), 1U);
}

TEST_F(CommanderTest, commands_wait_in_order_behind_an_exclusive_one) {
  give(1, "exclusive");
  give(2, "once");
  EXPECT_EQ(results(), Words{});
  commander->run_exclusive_task();
  EXPECT_EQ(results().size(), 2U);
  EXPECT_EQ(ran, (Words{"exclusive", "once"}));
  EXPECT_TRUE(commander->idle());
}

TEST_F(CommanderTest, a_power_cut_fails_the_command_in_work_and_keeps_those_behind_it) {
  give(1, "exclusive");
  give(2, "once");
  results();
  restart();
  EXPECT_EQ(results(), (Words{"the firmware stopped while running it, and undid it", "ok"}));
  EXPECT_EQ(ran, Words{"once"});
}

TEST_F(CommanderTest, the_last_setting_stands_until_the_mission_changes) {
  give(1, "set", " 1");
  give(2, "set", " 2");
  results();
  restart();
  EXPECT_EQ(ran, Words{"set 2"});
  restart("another mission");
  EXPECT_EQ(ran, Words{});
}

TEST_F(CommanderTest, a_command_from_a_later_release_is_refused_by_name) {
  give(1, "dance");
  EXPECT_EQ(results(), Words{"this firmware has no command \"dance\""});
}

}  // namespace
}  // namespace swathe::firmware
