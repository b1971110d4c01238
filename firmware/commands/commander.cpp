#include "firmware/commands/commander.hpp"

#include <algorithm>
#include <utility>

#include "firmware/commands/timed_commands.hpp"
#include "firmware/supervision/log.hpp"
#include "hal/process/thread_priority.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using kernels::join_text;
using Stage = CommandLog::Stage;

thread_local std::uint64_t handled_command_id = 0;

Command decode_command(std::string_view payload) {
  Message message = decode_message(payload);
  auto* command = std::get_if<Command>(&message);
  kernels::require(command != nullptr, "it is not a command");
  return std::move(*command);
}

}  // namespace

Commander::Commander(const std::filesystem::path& folder, std::string mission)
    : log_(folder, std::move(mission)),
      reassembler_(2 * kMostPacketBytes),
      timed_(std::make_unique<TimedCommands>()) {
  on("status", {.run = [](const Command& /*command*/) { return Outcome{}; }, .lane = Lane::urgent});
  on(std::string(TimedCommand::kName),
     {.run = std::bind_front(&Commander::refuse_timed, this), .lane = Lane::urgent});
  for (const CommandLog::Entry& entry : log_.all_at(Stage::queued))
    enqueue(entry.id, stored_command(entry.id));
}

Commander::~Commander() = default;

Command Commander::stored_command(std::uint64_t id) {
  try {
    return decode_command(log_.command(id));
  } catch (const std::invalid_argument&) {
    return {};
  }
}

void Commander::on(std::string name, Handler handler) {
  handlers_[std::move(name)] = std::move(handler);
}

void Commander::restore() {
  for (const CommandLog::Entry& entry : log_.all_at(Stage::started)) {
    const CommandResult result{entry.id, false,
                               "the firmware stopped while running it, and undid it"};
    log_.finish(entry.id, encode_message(result), {});
  }
  for (CommandLog::Entry& entry : log_.all_at(Stage::finished))
    send(entry.id, std::move(entry.result));

  std::vector<Command> standing;
  for (const CommandLog::Entry& entry : log_.standing())
    standing.push_back(stored_command(entry.id));
  std::erase_if(standing,
                [this](const Command& command) { return !handlers_.contains(command.name); });
  // The others may name a part of the model, which an exclusive command brings.
  std::ranges::stable_partition(
      standing, [this](const Command& command) { return handlers_.at(command.name).is_exclusive; });
  for (const Command& command : standing) {
    try {
      log_warning("by an earlier command, " + handlers_.at(command.name).run(command).text);
    } catch (const std::exception& refusal) {
      log_warning(
          join_text("the earlier command '", command.name, "' no longer works: ", refusal.what()));
    }
  }
}

void Commander::receive(Packet packet, Ack& receipt) {
  const Envelope envelope = packet.envelope;
  if (log_.knows(envelope.sequence)) {
    ++repeats_;
  } else if (const std::optional<Packet> whole = reassembler_.add(std::move(packet))) {
    const Command command = decode_command(whole->payload);
    try {
      log_.add(envelope.sequence, whole->payload);
    } catch (const hal::DiskFull&) {
      throw std::invalid_argument("the disk has no room for the command");
    } catch (const hal::DiskFault& fault) {
      throw std::invalid_argument(join_text("the command cannot be stored: ", fault.what()));
    }
    enqueue(envelope.sequence, command);
  } else {
    receipt.fragments.push_back({envelope.sequence, envelope.fragment});
    return;
  }
  receipt.sequences.push_back(envelope.sequence);
}

std::vector<OutboxEntry> Commander::advance(const std::function<Health()>& health) {
  lacks_room_ = false;
  try {
    log_.repair();
    release_due_commands(health);
    for (std::optional<Running>& lane : lanes_) settle(lane);
    for (auto queued = queue_.begin(); queued != queue_.end();) {
      std::optional<Running>& lane = lane_of(queued->name);
      if (lane) {
        ++queued;
        continue;
      }
      lane = start(*queued, health);
      queued = queue_.erase(queued);
      settle(lane);
    }
  } catch (const hal::DiskFull&) {
    lacks_room_ = true;
  } catch (const hal::DiskFault&) {
    lacks_room_ = true;
  }
  for (CommandLog::Repair& repair : log_.take_repairs()) {
    log_warning(repair.text);
    const Health now = health();
    results_.push_back(event_entry(
        {now.time, now.lines_seen, "restored", std::move(repair.reason), std::move(repair.text)},
        now.tier));
  }
  return std::exchange(results_, {});
}

std::uint64_t Commander::running_id() const {
  return handled_command_id;
}

bool Commander::idle() const {
  return queue_.empty() && results_.empty() &&
         std::ranges::none_of(lanes_, [](const auto& lane) { return lane.has_value(); });
}

void Commander::run_exclusive_task() {
  if (!has_exclusive_task_) return;
  std::exchange(exclusive_task_, {})();
  has_exclusive_task_ = false;
}

std::optional<Commander::Running>& Commander::lane_of(const std::string& name) {
  const auto found = handlers_.find(name);
  const bool has_own = found != handlers_.end() && !found->second.is_exclusive;
  return lanes_[static_cast<std::size_t>(has_own ? found->second.lane : Lane::ordinary)];
}

Commander::Running Commander::start(const Queued& queued, const std::function<Health()>& health) {
  Command command = stored_command(queued.id);
  log_.move_to(Stage::started, queued.id);
  const auto found = handlers_.find(command.name);
  const Handler* handler = found == handlers_.end() ? nullptr : &found->second;
  std::packaged_task<Outcome()> task([handler, id = queued.id, command = std::move(command)] {
    kernels::require(!command.name.empty(), "the disk has damaged the command; send it again");
    kernels::require(handler != nullptr, "this firmware has no command ",
                     hal::in_quotes(command.name));
    handled_command_id = id;
    return handler->run(command);
  });
  Running running{queued.id, task.get_future().share()};
  if (queued.name == "status") running.health = health();
  if (handler != nullptr && handler->is_exclusive) {
    hand_over(running, std::move(task));
  } else {
    task();
  }
  return running;
}

void Commander::hand_over(Running& command, std::packaged_task<Outcome()> task) {
  command.is_handed_over = true;
  exclusive_task_ = std::move(task);
  has_exclusive_task_ = true;
}

bool Commander::go_on(Running& command) {
  Outcome step;
  try {
    step = command.outcome.get();
  } catch (const std::exception&) {
    return false;  // `finish` reports it.
  }
  if (step.then_exclusively) {
    std::packaged_task<Outcome()> task(std::move(step.then_exclusively));
    command.outcome = task.get_future().share();
    hand_over(command, std::move(task));
    return true;
  }
  if (!step.then_in_background) return false;
  std::packaged_task<Outcome(const std::stop_token&)> task(std::move(step.then_in_background));
  command.outcome = task.get_future().share();
  command.worker = std::jthread([task = std::move(task)](const std::stop_token& stop) mutable {
    hal::run_thread_in_background("command");
    task(stop);
  });
  return true;
}

void Commander::settle(std::optional<Running>& lane) {
  if (!lane || (lane->is_handed_over && has_exclusive_task_) ||
      lane->outcome.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    return;
  }
  if (!go_on(*lane) && finish(*lane)) lane.reset();
}

bool Commander::finish(const Running& command) {
  CommandResult result{command.id, true, {}, command.health};
  Outcome outcome;
  try {
    const Outcome& made = command.outcome.get();
    if (std::optional<OutboxEntry> product =
            made.next_product ? made.next_product() : std::nullopt) {
      results_.push_back(std::move(*product));
      return false;
    }
    outcome = made;
  } catch (const std::exception& refusal) {
    result.done = false;
    outcome.text = refusal.what();
  }
  result.text = outcome.text;
  std::string encoded = encode_message(result);
  log_.finish(command.id, encoded, outcome.setting,
              outcome.substitute ? encode_message(*outcome.substitute) : "");
  log_info(join_text("command ", command.id, result.done ? " done. " : " refused: ", result.text));
  send(command.id, std::move(encoded));
  return true;
}

void Commander::send(std::uint64_t id, std::string result) {
  const auto note_reported = [this, id] {
    try {
      log_.move_to(Stage::reported, id);
    } catch (const hal::DiskFull&) {
      log_warning("the disk is full, so a command's result will be sent again after a restart");
    } catch (const hal::DiskFault& fault) {
      log_warning(
          join_text("a command's result will be sent again after a restart: ", fault.what()));
    }
  };
  results_.push_back({.payload = std::move(result),
                      .on_stored = note_reported,
                      .role = OutboxEntry::Role::essential});
}

}  // namespace swathe::firmware
