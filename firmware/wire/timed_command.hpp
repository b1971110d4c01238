#pragma once

#include <string_view>

#include "firmware/wire/control.hpp"

namespace swathe::firmware {

/// A command that is to run at a date. It travels inside another, so that firmware which knows no
/// times refuses it, and does not run it at once.
struct TimedCommand {
  static constexpr std::string_view kName = "at";

  UnixTime time{};
  Command command = {};
};

Command wrap(TimedCommand timed);
/// Throws std::invalid_argument if it is malformed.
TimedCommand unwrap(Command command);

}  // namespace swathe::firmware
