// What a Flight does to list, protect and delete recordings by command.

#include <ranges>

#include "firmware/flight.hpp"
#include "firmware/flight_service_hooks.hpp"
#include "firmware/wire/recording_request.hpp"
#include "hal/recording/recording_list.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {

std::string Flight::describe_recordings() const {
  constexpr std::size_t kMostListed = 200;
  kernels::require(!options_.recording.dir.empty(),
                   "nothing is recorded, since recording.dir is not set");
  const std::vector<std::filesystem::path> all = hal::list_recordings(options_.recording.dir);
  std::string text = kernels::join_text("recordings: ", all.size());
  if (all.size() > kMostListed) text += kernels::join_text(", of which the latest ", kMostListed);
  for (const auto& recording : all | std::views::reverse | std::views::take(kMostListed)) {
    const std::string name = recording.filename();
    text += kernels::join_text(
        "\n", name, " ", hal::recorded_lines(options_.recording.dir, name, plan_.format.line),
        " lines, ", kernels::divide_up(hal::recording_bytes(recording), 1U << 20U), " MiB",
        hal::is_protected(recording) ? ", protected" : "");
    if (options_.service == nullptr) continue;
    const std::string state = options_.service->describe(std::strtoull(name.c_str(), nullptr, 16));
    if (!state.empty()) text += ", " + state;
  }
  return text;
}

void Flight::offer_recordings() {
  const auto flight_in = [](const Command& command) {
    kernels::require(command.arguments.size() == 1, command.name, " takes a flight's id");
    return parse_flight(command.arguments.front());
  };
  const auto protect = [this, flight_in](const Command& command) {
    const bool wanted = command.name == "protect";
    hal::set_protected(recording_of(flight_in(command)).parent_path(), wanted);
    return Commander::Outcome{wanted ? "the recording is protected"
                                     : "the recording is no longer protected"};
  };
  const auto remove = [this, flight_in](const Command& command) {
    const std::uint64_t flight = flight_in(command);
    const std::filesystem::path recording = recording_of(flight).parent_path();
    kernels::require(!hal::is_protected(recording),
                     "the recording is protected; unprotect it first");
    kernels::require(options_.service != nullptr ? !options_.service->is_using(flight)
                                                 : flight != outbox_.flight() || !observing_,
                     "the recording is being written or mapped");
    hal::remove_recording(recording);
    return Commander::Outcome{"the recording is deleted"};
  };
  // They take the lane of `pixels`, so that none pulls a recording from under that.
  constexpr Commander::Lane kLane = Commander::Lane::bulk;
  commander_.on("recordings", {.run =
                                   [this](const Command& /*command*/) {
                                     return Commander::Outcome{describe_recordings()};
                                   },
                               .lane = kLane});
  commander_.on("protect", {.run = protect, .lane = kLane});
  commander_.on("unprotect", {.run = protect, .lane = kLane});
  commander_.on("delete", {.run = remove, .lane = kLane});
}

}  // namespace swathe::firmware
