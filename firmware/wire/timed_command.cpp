#include "firmware/wire/timed_command.hpp"

#include <utility>

#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {

Command wrap(TimedCommand timed) {
  Command& command = timed.command;
  command.arguments.insert(command.arguments.begin(),
                           {std::to_string(timed.time.time_since_epoch().count()), command.name});
  command.name = TimedCommand::kName;
  return std::move(command);
}

TimedCommand unwrap(Command command) {
  constexpr std::uint64_t kYear2200Us = 7'258'118'400'000'000;
  std::vector<std::string>& words = command.arguments;
  const std::uint64_t unix_us = words.size() < 2 ? 0 : hal::parse_count(words[0]).value_or(0);
  kernels::require(unix_us > 0 && unix_us < kYear2200Us && words[1] != TimedCommand::kName,
                   "a timed command takes microseconds since 1970, and then another command");
  command.name = words[1];
  words.erase(words.begin(), words.begin() + 2);
  return {UnixTime(UnixTime::duration(unix_us)), std::move(command)};
}

}  // namespace swathe::firmware
