// What the service does for the ground's commands.

#include <algorithm>

#include "firmware/service/service.hpp"
#include "firmware/service/service_event.hpp"
#include "firmware/wire/recording_request.hpp"
#include "firmware/wire/timed_command.hpp"
#include "hal/text/text.hpp"

namespace swathe::firmware {

void Service::offer_commands(Commander& commander) {
  using Outcome = Commander::Outcome;
  const auto switch_on_or_off = [this](const Command& command) {
    is_stopped_ = command.name == "stop";
    if (is_stopped_ && capturing_) capturing_->stop();
    return Outcome{is_stopped_ ? "nothing is captured or mapped until the command start"
                               : "captures and mapping go on",
                   "capture"};
  };
  const auto refuse_exposure = [](const Command& /*command*/) -> Outcome {
    throw std::invalid_argument("a service's captures have the mission's camera.exposure_ms");
  };
  // They run on the downlink thread, and wait for nothing.
  const auto offer = [&](const char* name, std::function<Outcome(const Command&)> run) {
    commander.on(name, {.run = std::move(run), .lane = Commander::Lane::urgent});
  };
  offer("capture", std::bind_front(&Service::start_capture, this));
  offer("process", std::bind_front(&Service::process, this));
  offer("stop", switch_on_or_off);
  offer("start", switch_on_or_off);
  offer("exposure", refuse_exposure);

  std::vector<TimedCommand> schedule;
  for (const double unix_s : parts_.mission.service.captures_unix_s) {
    const auto time =
        std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(unix_s));
    schedule.push_back({UnixTime(time), {"capture"}});
  }
  commander.plan(schedule);
}

Commander::Outcome Service::start_capture(const Command& command) {
  const config::Mission& mission = parts_.mission;
  constexpr std::uint64_t kMostLines = config::ServiceOptions::kMostCaptureLines;
  std::uint64_t lines = mission.service.capture_lines;
  if (!command.arguments.empty()) lines = hal::parse_count(command.arguments.front()).value_or(0);
  kernels::require(command.arguments.size() <= 1 && lines >= 1 && lines <= kMostLines,
                   "capture takes a number of lines from 1 to ", kMostLines);
  try {
    follow_capture();
    kernels::require(!is_stopped_, "the command stop is in force");
    kernels::require(!capturing_, "another capture is in progress");
    const std::uint64_t number = captures_.empty() ? 0 : captures_.back().number() + 1;
    const Capture& capture =
        captures_.emplace_back(Capture::begin(mission.recording.dir, number, date_now()));
    is_mapping_held_ = true;
    capturing_.emplace(capture, lines, std::bind_front(parts_.open_camera, number, lines),
                       mission.recording, mission.tile.lines);
    events_.push_back(
        capture_event(capture, "begun", kernels::join_text(lines, " lines are asked for")));
    return {flight_name(capture.id())};
  } catch (const std::exception& fault) {
    // No one on the ground waits for the result of a capture that the mission has scheduled.
    events_.push_back(event_entry({date_now(), 0, "capture", "failed",
                                   kernels::join_text("a capture cannot begin: ", fault.what())},
                                  0));
    throw;
  }
}

/// With a flight's id, it maps that capture again.
Commander::Outcome Service::process(const Command& command) {
  kernels::require(!is_stopped_, "the command stop is in force");
  std::string text;
  if (!command.arguments.empty()) {
    Capture* const capture = find(parse_flight(command.arguments.front()));
    kernels::require(capture != nullptr && capture->exists(), "there is no such capture");
    if (capture->state() >= Capture::State::mapped) {
      capture->begin_anew();
      text = "it is now capture " + flight_name(capture->id()) + ". ";
    }
  }
  const auto waiting = std::ranges::count_if(
      captures_, [](const Capture& capture) { return capture.state() < Capture::State::mapped; });
  if (waiting > 0) window_.open_now();
  return {kernels::join_text(text, "captures to map: ", waiting)};
}

}  // namespace swathe::firmware
