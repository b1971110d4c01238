// What a Commander does with commands that carry a time.

#include <algorithm>
#include <utility>

#include "firmware/commands/commander.hpp"
#include "firmware/commands/timed_commands.hpp"
#include "firmware/supervision/log.hpp"
#include "hal/link/link.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {

void Commander::follow_dates(std::function<std::optional<UnixTime>()> date,
                             std::optional<UnixTime> awake_since) {
  date_ = std::move(date);
  if (awake_since) timed_->set_awake_since(*awake_since);

  const auto list = [this](const Command& /*command*/) {
    std::string text = kernels::join_text("timed commands that wait: ", timed_->all().size());
    for (const auto& [id, time, words] : timed_->all())
      text.append("\n").append(kernels::join_text(id, " ", date_text(time), " ", words));
    return Outcome{text};
  };
  const auto cancel = [this](const Command& command) {
    const std::string id = command.arguments.empty() ? "" : command.arguments.front();
    kernels::require(withdraw(hal::parse_count(id).value_or(0), "it was cancelled"),
                     "no timed command ", hal::in_quotes(id), " waits");
    return Outcome{"command " + id + " is cancelled"};
  };
  on("timed", {.run = list, .lane = Lane::urgent});
  on("cancel", {.run = cancel, .lane = Lane::urgent});
}

void Commander::plan(const std::vector<TimedCommand>& schedule) {
  // The ground's ids are the dates at which it made its commands, and never their own times.
  const auto id_of = [](UnixTime time) {
    return static_cast<std::uint64_t>(time.time_since_epoch().count());
  };
  for (const auto& [id, time, words] : std::vector(timed_->all())) {
    if (id != id_of(time) || std::ranges::count(schedule, time, &TimedCommand::time) > 0) continue;
    log_.forget(id);
    timed_->remove(id);
  }
  for (const TimedCommand& timed : schedule) {
    if (log_.knows(id_of(timed.time))) continue;
    const Command command = wrap(timed);
    log_.add(id_of(timed.time), encode_message(command));
    enqueue(id_of(timed.time), command);
  }
}

void Commander::enqueue(std::uint64_t id, const Command& command) {
  if (command.name != TimedCommand::kName) return queue_.push_back({id, command.name});
  try {
    timed_->add(id, unwrap(command));
  } catch (const std::invalid_argument&) {
    queue_.push_back({id, command.name});  // Its handler reports the cause.
  }
}

Commander::Outcome Commander::refuse_timed(const Command& command) const {
  unwrap(command);
  throw std::invalid_argument(
      kernels::join_text("no more than ", timed_->kMostWaiting, " timed commands can wait"));
}

bool Commander::withdraw(std::uint64_t id, const std::string& cause) {
  if (std::ranges::count(timed_->all(), id, &TimedCommands::Waiting::id) == 0) return false;
  std::string result = encode_message(CommandResult{id, false, cause});
  log_.finish(id, result, {});
  timed_->remove(id);
  send(id, std::move(result));
  return true;
}

void Commander::release_due_commands(const std::function<Health()>& health) {
  const std::optional<UnixTime> date = date_ ? date_() : std::nullopt;
  if (!date) return;
  while (const std::optional<TimedCommands::Due> due = timed_->due(*date)) {
    if (const std::optional<std::string>& cause = due->why_missed) {
      withdraw(due->id, *cause);
      log_warning(*cause);
      const Health now = health();
      results_.push_back(
          event_entry({now.time, now.lines_seen, "timed_command", "missed", *cause}, now.tier));
      continue;
    }
    // From here on it is a command like any other, which may come to stand.
    Command command = stored_command(due->id);
    if (!command.name.empty()) command = unwrap(std::move(command)).command;
    log_.add(due->id, encode_message(command));
    timed_->remove(due->id);
    queue_.push_back({due->id, command.name});
  }
}

std::chrono::nanoseconds Commander::next_timed_in() const {
  const std::optional<UnixTime> date = date_ ? date_() : std::nullopt;
  if (!date || timed_->all().empty()) return hal::kForever;
  return std::max(timed_->all().front().time - *date, UnixTime::duration(0));
}

}  // namespace swathe::firmware
