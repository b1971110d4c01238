#include "ground/station/command_check.hpp"

#include "config/mission.hpp"
#include "firmware/wire/control_arguments.hpp"
#include "firmware/wire/pixel_request.hpp"
#include "firmware/wire/recording_request.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

bool is_pixel_position(std::string_view text) {
  const std::vector<std::string_view> numbers = hal::split(text, ",");
  return numbers.size() == 2 && hal::parse_count(numbers[0]) && hal::parse_count(numbers[1]);
}

void check_target(const std::vector<std::string>& words) {
  const bool is_like = words.size() == 3 && words[0] == "like" && is_pixel_position(words[1]);
  const bool is_remove = words.size() == 2 && words[0] == "remove";
  kernels::require((is_like || is_remove) && !hal::trimmed(words.back()).empty(),
                   "target takes `like LINE,SAMPLE NAME` or `remove NAME`");
}

}  // namespace

void check_command(const firmware::Command& command) {
  const auto& [name, words, data] = command;
  if (name == "pixels") {
    firmware::parse_pixel_request(command);
  } else if (name == "suggest" || name == "teach" || name == "remap") {
    firmware::parse_recording_request(command);
  } else if (name == "target") {
    check_target(words);
  } else if (name == "exposure") {
    firmware::parse_exposure_us(command);
  } else if (name == "budget" || name == "tier") {
    kernels::require(words.size() == 1, name, " takes one argument");
  } else {
    kernels::require(words.empty(), name, " takes no argument");
  }
  if (config::Budget budget; name == "budget") config::change_limit(budget, words[0]);
}

}  // namespace swathe::ground
