#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "firmware/commands/commander.hpp"
#include "firmware/outbox/outbox.hpp"

namespace swathe::firmware {

/// How the service between captures runs a Flight. Such a flight records nothing, and stays up
/// after its sensor has ended, until it is stopped.
struct ServiceHooks {
  /// What the downlink thread lends the service, several times a second.
  struct Turn {
    Outbox& outbox;
    const Commander& commander;
    std::optional<UnixTime> date;  ///< Nothing while the clock is unset.
    bool is_mapping = false;       ///< Until the outbox has all that the mapping gave.
  };

  /// The capture to map, or 0 for a flight that only stands by.
  std::uint64_t capture = 0;
  UnixTime captured{};
  std::uint64_t spent_mj = 0;  ///< Of budget.energy_j, by the flights before this one.
  std::optional<UnixTime> awake_since = {};
  std::chrono::nanoseconds start{};  ///< Of the service, on the monotonic clock.

  std::function<void(Commander&)> offer_commands = {};
  /// Sees each product before the outbox has it.
  std::function<void(const OutboxEntry&)> overhear = {};
  /// Gives what the service has to send.
  std::function<std::vector<OutboxEntry>(const Turn&)> attend = {};
  /// What the service is doing with a recording, in a word or two. Empty for one that it does not
  /// know.
  std::function<std::string(std::uint64_t flight)> describe = {};
  std::function<bool(std::uint64_t flight)> is_using = {};
};

}  // namespace swathe::firmware
