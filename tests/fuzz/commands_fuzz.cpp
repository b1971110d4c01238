#include "config/mission.hpp"
#include "firmware/wire/lesson.hpp"
#include "firmware/wire/message.hpp"
#include "firmware/wire/pixel_request.hpp"
#include "firmware/wire/recording_request.hpp"
#include "firmware/wire/target_request.hpp"
#include "tests/fuzz/target.hpp"

namespace swathe::fuzz {

/// A command's message, and then what its handler makes of the arguments.
void parse(std::string_view input) {
  const firmware::Message message = firmware::decode_message(input);
  const auto* command = std::get_if<firmware::Command>(&message);
  if (command == nullptr) return;
  if (command->name == "pixels") {
    firmware::parse_pixel_request(*command);
  } else if (command->name == "suggest" || command->name == "teach" || command->name == "remap") {
    firmware::parse_recording_request(*command);
    firmware::decode_lesson(command->data, {});
  } else if (command->name == "add-target") {
    firmware::parse_added_target(*command);
  } else if (config::Budget budget; !command->arguments.empty()) {
    config::change_limit(budget, command->arguments.front());
  }
}

std::vector<std::string> seeds() {
  using firmware::Command;
  return {encode_message(Command{"status"}),
          encode_message(Command{"model", {}, "SWATHMDL"}),
          encode_message(firmware::add_target_command({"tarp", {400, 500}, {0.1F, 0.2F}})),
          encode_message(Command{"budget", {"power_w=8.5"}}),
          encode_message(Command{"suggest", {"60", "lines=5,100"}}),
          encode_message(
              Command{"teach", {"force"}, firmware::encode_lesson({{{3, 4, 1}}, {{"road"}}}, {})}),
          encode_message(Command{"budget", {"latency_ms=unlimited"}}),
          encode_message(Command{"pixels", {"1,2,3,4", "max_error=2", "flight=00ff00ff00ff00ff"}})};
}

}  // namespace swathe::fuzz
