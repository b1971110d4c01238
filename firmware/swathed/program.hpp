#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "firmware/swathed/sensors.hpp"

namespace swathe::firmware {

struct Arguments {
  std::string mission;
  std::vector<std::string> overrides;
  bool check = false;
  bool json = false;
  Driver driver = {};  ///< A program's own, in place of a sensor that the mission would name.
};

/// Puts together what the mission names, then checks it or flies it. Throws std::invalid_argument
/// for a mission that cannot fly, before anything is sent or logged as begun.
void run_program(const Arguments& arguments, const std::stop_token& stop);

}  // namespace swathe::firmware
