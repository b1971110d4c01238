#include "firmware/commands/commander.hpp"

#include <algorithm>
#include <utility>

#include "firmware/supervision/log.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using kernels::join_text;
using Stage = CommandLog::Stage;

Command decode_command(std::string_view payload) {
  Message message = decode_message(payload);
  auto* command = std::get_if<Command>(&message);
  kernels::require(command != nullptr, "it is not a command");
  return std::move(*command);
}

/// A command with no name, if the disk has damaged it.
Command stored_command(const CommandLog::Entry& entry) {
  try {
    return decode_command(entry.command);
  } catch (const std::invalid_argument&) {
    return {};
  }
}

}  // namespace

Commander::Commander(const std::filesystem::path& folder, std::string mission)
    : log_(folder, std::move(mission)), reassembler_(2 * kMostPacketBytes) {
  on("status", {[](const Command& /*command*/) { return Outcome{}; }});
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
  for (const CommandLog::Entry& entry : log_.standing()) standing.push_back(stored_command(entry));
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
    decode_command(whole->payload);
    try {
      log_.add(envelope.sequence, whole->payload);
    } catch (const hal::DiskFull&) {
      throw std::invalid_argument("the disk has no room for the command");
    }
    has_queued_ = true;
  } else {
    receipt.fragments.push_back({envelope.sequence, envelope.fragment});
    return;
  }
  receipt.sequences.push_back(envelope.sequence);
}

std::vector<OutboxEntry> Commander::advance(const std::function<Health()>& health) {
  lacks_room_ = false;
  try {
    while ((running_ || has_queued_) && !has_exclusive_task_) {
      if (!running_) {
        start_next(health);
        continue;
      }
      if (!finish(*running_)) break;
      running_.reset();
    }
  } catch (const hal::DiskFull&) {
    lacks_room_ = true;
  }
  return std::exchange(results_, {});
}

void Commander::run_exclusive_task() {
  if (!has_exclusive_task_) return;
  std::exchange(exclusive_task_, {})();
  has_exclusive_task_ = false;
}

void Commander::start_next(const std::function<Health()>& health) {
  const std::optional<CommandLog::Entry> entry = log_.first_at(Stage::queued);
  has_queued_ = entry.has_value();
  if (!entry) return;
  log_.move_to(Stage::started, entry->id);
  Command command = stored_command(*entry);
  const auto found = handlers_.find(command.name);
  const Handler* handler = found == handlers_.end() ? nullptr : &found->second;
  running_ =
      Running{entry->id, {}, command.name == "status" ? std::optional(health()) : std::nullopt};
  std::packaged_task<Outcome()> task([handler, command = std::move(command)] {
    kernels::require(handler != nullptr, "this firmware has no command ",
                     hal::in_quotes(command.name));
    return handler->run(command);
  });
  running_->outcome = task.get_future().share();
  if (handler == nullptr || !handler->is_exclusive) return task();
  exclusive_task_ = std::move(task);
  has_exclusive_task_ = true;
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
  log_.finish(command.id, encoded, outcome.setting);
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
    }
  };
  results_.push_back({.payload = std::move(result),
                      .on_stored = note_reported,
                      .role = OutboxEntry::Role::essential});
}

}  // namespace swathe::firmware
