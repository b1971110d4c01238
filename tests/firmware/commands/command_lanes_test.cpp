#include <fstream>
#include <thread>

#include <gtest/gtest.h>

#include "firmware/commands/commander.hpp"
#include "tests/support/data.hpp"

namespace swathe::firmware {
namespace {

using Names = std::vector<std::string>;

/// A commander with a command of each lane. "pixels" sends three pieces.
class Commands : public testing::Test {
 protected:
  Commands() { restart(); }

  void restart() {
    ran.clear();
    commander.reset();
    commander.emplace(folder / "storage", "mission");
    const auto set = [this](const Command& command) {
      ran.push_back(command.name);
      data = command.data;
      return Commander::Outcome{command.name, command.name};
    };
    const auto send_pieces = [this](const Command& /*command*/) {
      ran.push_back("pixels " + std::to_string(commander->running_id()));
      return Commander::Outcome{"pixels", "", [left = 3]() mutable -> std::optional<OutboxEntry> {
                                  if (left-- == 0) return {};
                                  return OutboxEntry{encode_message(Event{.kind = "piece"})};
                                }};
    };
    commander->on("stop", {.run = set, .lane = Commander::Lane::urgent});
    commander->on("tier", {.run = set});
    commander->on("model", {.run = set, .is_exclusive = true});
    commander->on("pixels", {.run = send_pieces, .lane = Commander::Lane::bulk});
    const auto fit_then_swap = [this](const std::stop_token& stop) {
      while (!may_finish && !stop.stop_requested()) std::this_thread::yield();
      return Commander::Outcome{.text = "", .then_exclusively = [] {
                                  return Commander::Outcome{
                                      "taught", "model", {}, Command{"model", {}, "its result"}};
                                }};
    };
    commander->on("teach", {.run = [=](const Command& /*command*/) {
                    return Commander::Outcome{.text = "", .then_in_background = fit_then_swap};
                  }});
    commander->restore();
  }

  void give(std::uint64_t id, const std::string& name, const std::string& bytes = "") {
    Ack receipt;
    commander->receive({{"kite", 0, id}, encode_message(Command{name, {}, bytes})}, receipt);
  }

  /// The texts of the results, and the kinds of the events, of one turn.
  Names turn() {
    Names sent;
    for (const OutboxEntry& entry : commander->advance([] { return Health{}; })) {
      const Message message = decode_message(entry.payload);
      const auto* result = std::get_if<CommandResult>(&message);
      sent.push_back(result != nullptr ? result->text : std::get<Event>(message).kind);
      if (entry.on_stored) entry.on_stored();
    }
    return sent;
  }

  void upload(std::uint64_t id, const std::string& model) {
    give(id, "model", model);
    turn();
    commander->run_exclusive_task();
    turn();
  }

  test::TemporaryFolder folder;
  std::atomic<bool> may_finish = false;
  std::optional<Commander> commander;
  Names ran;
  std::string data;
};

TEST_F(Commands, only_another_request_waits_for_pixels) {
  give(1, "pixels");
  give(2, "pixels");
  give(3, "stop");
  give(4, "tier");
  EXPECT_EQ(turn(), (Names{"piece", "stop", "tier"}));
  while (!commander->idle()) turn();
  EXPECT_EQ(ran, (Names{"pixels 1", "stop", "tier", "pixels 2"}));
}

TEST_F(Commands, stop_and_status_pass_a_model_but_a_tier_waits_for_it) {
  give(1, "model");
  give(2, "tier");
  give(3, "stop");
  give(4, "status");
  EXPECT_EQ(turn(), (Names{"stop", ""}));
  commander->run_exclusive_task();
  EXPECT_EQ(turn(), (Names{"model", "tier"}));
}

TEST_F(Commands, work_in_the_background_holds_up_only_its_lane_and_its_result_stands) {
  give(1, "teach");
  give(2, "tier");
  give(3, "stop");
  EXPECT_EQ(turn(), Names{"stop"});
  may_finish = true;
  while (!commander->has_exclusive_task()) ASSERT_EQ(turn(), Names{});
  commander->run_exclusive_task();
  EXPECT_EQ(turn(), (Names{"taught", "tier"}));
  restart();
  EXPECT_EQ(ran, (Names{"model", "tier", "stop"}));
}

TEST_F(Commands, work_in_the_background_is_given_up_at_a_stop) {
  give(1, "teach");
  turn();
  restart();
  EXPECT_EQ(turn(), Names{"the firmware stopped while running it, and undid it"});
}

TEST_F(Commands, a_power_cut_runs_nothing_twice_in_any_lane) {
  give(1, "pixels");
  give(2, "pixels");
  give(3, "model");
  turn();
  restart();
  for (std::uint64_t id = 1; id <= 3; ++id) give(id, "pixels");
  while (!commander->idle()) turn();
  EXPECT_EQ(ran, Names{"pixels 2"});
}

TEST_F(Commands, a_removed_log_is_put_back_with_its_model) {
  const std::string model(100'000, 'm');
  upload(1, model);
  std::filesystem::remove_all(folder / "storage");
  EXPECT_EQ(turn(), Names{"restored"});
  restart();
  EXPECT_EQ(data, model);
  give(1, "stop");
  EXPECT_EQ(commander->repeats(), 1U);
}

TEST_F(Commands, a_damaged_log_is_written_again_and_forgets_no_command) {
  std::uint64_t id = 0;
  for (const bool is_cut : {true, false}) {
    give(++id, "stop");
    turn();
    if (is_cut) {
      resize_file(folder / "storage/commands.sqlite", 0);
    } else {
      std::fstream(folder / "storage/commands.sqlite") << std::string(20'000, '?');
    }
    give(++id, "tier");
    EXPECT_EQ(turn(), (Names{"tier", "restored"}));
    restart();
    EXPECT_EQ(ran, (Names{"stop", "tier"}));
    give(id - 1, "stop");
    EXPECT_EQ(commander->repeats(), 1U);
  }
  EXPECT_TRUE(exists(folder / "storage/commands.sqlite.damaged"));
}

TEST_F(Commands, what_the_next_start_would_apply_can_be_read_beforehand) {
  give(1, "stop");
  turn();
  give(2, "tier");
  commander.reset();
  EXPECT_EQ(CommandLog::read_pending(folder / "storage", "mission").size(), 2U);
  EXPECT_EQ(CommandLog::read_pending(folder / "storage", "another").size(), 1U);
  EXPECT_TRUE(CommandLog::read_pending(folder / "absent", "mission").empty());
}

}  // namespace
}  // namespace swathe::firmware
