#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "firmware/commands/command_log.hpp"
#include "firmware/outbox/entry.hpp"
#include "firmware/wire/fragments.hpp"

namespace swathe::firmware {

class TimedCommands;
struct TimedCommand;

/// Takes commands from the ground, and runs each at most once.
///
/// The downlink thread uses it, apart from the two functions for exclusive tasks.
class Commander {
 public:
  struct Outcome {
    std::string text;
    /// What it has set, if that is to outlast a restart. A later command of the same word ends it.
    std::string setting = {};
    /// Gives what the command sends besides its result, one at a time and then nothing.
    std::function<std::optional<OutboxEntry>()> next_product = {};
    /// Stands in place of a command that would be slow to run again, or give another result.
    std::optional<Command> substitute = {};
    /// With either of these the command goes on, and keeps its lane. The first runs on a thread of
    /// low priority. The second is an exclusive task, for the ordinary lane only.
    std::function<Outcome(const std::stop_token&)> then_in_background = {};
    std::function<Outcome()> then_exclusively = {};
  };

  /// The commands of one lane run one at a time and in order, and never wait for another lane.
  enum class Lane { ordinary, urgent, bulk };

  struct Handler {
    /// It refuses by throwing, and must then have changed nothing.
    std::function<Outcome(const Command&)> run;
    /// An exclusive command runs on the processing thread, while no tile is in work.
    bool is_exclusive = false;
    /// An exclusive command always takes the ordinary lane, and those of the others run beside it.
    Lane lane = Lane::ordinary;
  };

  /// `mission` stands for whatever commands can override; see CommandLog.
  Commander(const std::filesystem::path& folder, std::string mission);
  ~Commander();

  /// Call these two before the threads start. "status" needs no handler.
  void on(std::string name, Handler handler);
  /// Applies the commands that stand from earlier runs.
  void restore();
  /// Lets timed commands run. `date` gives nothing while the clock is unset. Those whose time came
  /// before the first date, or before `awake_since`, are missed.
  void follow_dates(std::function<std::optional<UnixTime>()> date,
                    std::optional<UnixTime> awake_since = {});
  /// Makes the mission's own timed commands these. One that has run, or was cancelled, stays so.
  void plan(const std::vector<TimedCommand>& schedule);

  void receive(Packet packet, Ack& receipt);
  /// Starts and finishes what it can, and gives the results to send.
  std::vector<OutboxEntry> advance(const std::function<Health()>& health);

  /// The id of the command whose handler this thread is running.
  std::uint64_t running_id() const;

  /// Timed commands that still wait do not count.
  bool idle() const;
  std::chrono::nanoseconds next_timed_in() const;
  bool lacks_room() const { return lacks_room_; }
  /// How many packets repeated a command that it knew.
  std::uint64_t repeats() const { return repeats_; }

  bool has_exclusive_task() const { return has_exclusive_task_; }
  void run_exclusive_task();

 private:
  struct Queued {
    std::uint64_t id = 0;
    std::string name;
  };

  struct Running {
    std::uint64_t id = 0;
    std::shared_future<Outcome> outcome;
    std::optional<Health> health = {};
    bool is_handed_over = false;  ///< To the processing thread.
    std::jthread worker = {};
  };

  std::optional<Running>& lane_of(const std::string& name);
  Running start(const Queued& queued, const std::function<Health()>& health);
  void hand_over(Running& command, std::packaged_task<Outcome()> task);
  /// False if the command has no further step.
  bool go_on(Running& command);
  /// Frees the lane if its command can be finished.
  void settle(std::optional<Running>& lane);
  /// False if the command has more to send.
  bool finish(const Running& command);
  void send(std::uint64_t id, std::string result);
  /// A command with no name, if the disk has damaged it.
  Command stored_command(std::uint64_t id);

  // In commander_timed.cpp.
  void enqueue(std::uint64_t id, const Command& command);
  Outcome refuse_timed(const Command& command) const;
  /// False if no such timed command waits.
  bool withdraw(std::uint64_t id, const std::string& cause);
  void release_due_commands(const std::function<Health()>& health);

  CommandLog log_;
  Reassembler reassembler_;
  std::map<std::string, Handler> handlers_;
  std::deque<Queued> queue_;
  std::unique_ptr<TimedCommands> timed_;
  std::function<std::optional<UnixTime>()> date_;
  std::array<std::optional<Running>, 3> lanes_;
  std::vector<OutboxEntry> results_;
  bool lacks_room_ = false;
  std::uint64_t repeats_ = 0;

  std::packaged_task<Outcome()> exclusive_task_;
  std::atomic<bool> has_exclusive_task_ =
      false;  ///< While true, `exclusive_task_` is the processing thread's.
};

}  // namespace swathe::firmware
