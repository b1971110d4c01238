#include "ground/station/command_check.hpp"

#include "config/mission.hpp"
#include "firmware/wire/control_arguments.hpp"
#include "firmware/wire/pixel_request.hpp"
#include "firmware/wire/recording_request.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {

void check_command(const firmware::Command& command) {
  const auto& [name, words, data] = command;
  if (name == "pixels") {
    firmware::parse_pixel_request(command);
  } else if (name == "suggest" || name == "teach" || name == "remap") {
    firmware::parse_recording_request(command);
  } else if (name == "protect" || name == "unprotect" || name == "delete" || name == "process") {
    kernels::require(words.size() == 1 || name == "process", name, " takes a flight's id");
    if (!words.empty()) firmware::parse_flight(words[0]);
  } else if (name == "capture" || name == "cancel") {
    kernels::require(words.empty() || hal::parse_count(words[0]) > 0U, name,
                     " takes a whole number above 0");
  } else if (name == "exposure") {
    firmware::parse_exposure_us(command);
  } else if (name == "budget" || name == "tier" || name == "remove-target") {
    kernels::require(words.size() == 1, name, " takes one argument");
  } else {
    kernels::require(words.empty(), name, " takes no argument");
  }
  if (config::Budget budget; name == "budget") config::change_limit(budget, words[0]);
}

}  // namespace swathe::ground
