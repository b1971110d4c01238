#include <ranges>
#include <thread>

#include "config/mission.hpp"
#include "firmware/wire/control_arguments.hpp"
#include "firmware/wire/pixel_request.hpp"
#include "firmware/wire/recording_request.hpp"
#include "firmware/wire/target_request.hpp"
#include "ground/cli/console.hpp"
#include "ground/cli/report.hpp"
#include "ground/commands/commands.hpp"
#include "ground/labels/label_input.hpp"
#include "ground/labels/read_lesson.hpp"
#include "ground/station/command_queue.hpp"
#include "ground/station/log_recovery.hpp"
#include "ground/station/map_folder.hpp"
#include "ground/station/more_like.hpp"
#include "ground/station/product.hpp"
#include "hal/spectra/spectrum_source.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"
#include "pipeline/model/model.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using kernels::require;
using State = CommandQueue::State;

/// What a command's envelope and words may take of a message.
constexpr std::size_t kMostModelBytes = firmware::kMostPacketBytes - 1024;

enum class Action {
  status,
  start,
  stop,
  budget,
  tier,
  exposure,
  model,
  pixels,
  suggest,
  teach,
  undo,
  fetch,
  remap,
  targets,
  add_target,
  more_like,
  remove_target,
  result
};
const Choices<Action> kActions{
    {"status", Action::status},       {"start", Action::start},
    {"stop", Action::stop},           {"budget", Action::budget},
    {"tier", Action::tier},           {"model", Action::model},
    {"pixels", Action::pixels},       {"suggest", Action::suggest},
    {"teach", Action::teach},         {"undo", Action::undo},
    {"fetch", Action::fetch},         {"remap", Action::remap},
    {"targets", Action::targets},     {"add-target", Action::add_target},
    {"more-like", Action::more_like}, {"remove-target", Action::remove_target},
    {"exposure", Action::exposure},   {"result", Action::result}};

bool is_pending(State state) {
  return state == State::queued || state == State::delivered;
}

class CommandCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.path("DIR", folder_, "The station's folder").required();
    options.text("VEHICLE", vehicle_, "As its mission names it").required();
    options.choice("COMMAND", action_, kActions, "`result` shows what became of an earlier one")
        .required();
    options.text("ARGUMENT", argument_,
                 "For budget KEY=VALUE; for tier a name, a number or auto; for exposure "
                 "microseconds; for model a file; for "
                 "pixels LINE,SAMPLE,LINES,SAMPLES; for suggest a count; for teach a file of "
                 "labels; for add-target FILE[:NAME]; for more-like an alert's LINE,SAMPLE; for "
                 "remove-target a name; for result an id");
    options.text("--name", name_, "For add-target and more-like: what detections will be called");
    options.text("--max-error", max_error_,
                 "For pixels: in the stored values' units (default: 0, exact)");
    options.text("--flight", flight_,
                 "For pixels, suggest, teach and more-like: an earlier flight's id");
    options.text("--coding", coding_, "For pixels: swathe (the default) or ccsds123");
    options.text("--lines", lines_, "For suggest and remap: FIRST,COUNT (default: all so far)");
    options.flag("--force", force_, "For teach: even if nearly every label contradicts the map");
    options.path("--like", like_, "For teach: the flight's map, to lay polygons or points on");
    label_input_.declare(options);
    options.path("-o,--output", output_,
                 "For suggest, fetch and result: where to copy the file that comes");
    options.number("--wait-s", wait_s_, 0, 1e8,
                   "How long to wait for the result. The command stays queued");
    options.json(json_);
  }

  void run() override {
    require(std::filesystem::is_directory(folder_), folder_.string(), ": there is no such folder");
    check_options();
    const CommandQueue queue(folder_);
    const std::uint64_t id = action_ == Action::result ? hal::parse_count(argument_).value_or(0)
                                                       : queue.add(vehicle_, command());
    require(queue.state(id) != State::unknown, folder_.string(), " has no command ",
            hal::in_quotes(argument_));

    const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(wait_s_);
    while ((is_pending(queue.state(id)) || awaits_file(queue, id)) &&
           std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    print(queue, id);
    if (output_.empty()) return;
    const std::optional<fs::path> file = requested_file(id);
    if (!file) {
      throw std::runtime_error(kernels::join_text(
          "no file has come yet; wait for it with the command `result ", id, "` and -o"));
    }
    hal::write_file(output_, hal::InputFile(*file).contents(firmware::FilePiece::kMostPieces *
                                                            firmware::FilePiece::kBytes));
  }

 private:
  bool is_one_of(std::initializer_list<Action> actions) const {
    return std::ranges::count(actions, action_) > 0;
  }

  void check_options() {
    using enum Action;
    const bool takes_argument = !is_one_of({status, start, stop, undo, fetch, remap, targets});
    require(takes_argument != argument_.empty(), word_for(action_, kActions),
            takes_argument ? " needs an" : " takes no", " argument; see --help");
    require(is_one_of({pixels, suggest, teach, more_like}) || flight_.empty(),
            "--flight belongs to pixels, suggest, teach and more-like");
    require(is_one_of({add_target, more_like}) || name_.empty(),
            "--name belongs to add-target and more-like");
    require(action_ == pixels || max_error_.empty(), "--max-error belongs to pixels");
    require(action_ == pixels || coding_.empty(), "--coding belongs to pixels");
    require(is_one_of({suggest, remap}) || lines_.empty(), "--lines belongs to suggest and remap");
    require(action_ == teach || (!force_ && like_.empty()), "--force and --like belong to teach");
    require(is_one_of({suggest, fetch, result}) || output_.empty(),
            "-o belongs to suggest, fetch and result");
    if (!output_.empty()) files_.output(output_);
  }

  /// Refuses here what the vehicle would refuse hours later.
  firmware::Command command() {
    config::load_mission({}, std::vector{"vehicle=" + vehicle_});
    if (action_ == Action::add_target) return add_target();
    if (action_ == Action::more_like) return more_like();
    firmware::Command command{word_for(action_, kActions)};
    if (action_ == Action::model) {
      pipeline::load_model(argument_);
      command.data = hal::InputFile(argument_).contents(kMostModelBytes);
    } else if (action_ == Action::teach) {
      command.data = encoded_lesson();
    } else if (!argument_.empty()) {
      command.arguments.push_back(argument_);
    }
    if (!max_error_.empty()) command.arguments.push_back("max_error=" + max_error_);
    if (!coding_.empty()) command.arguments.push_back("coding=" + coding_);
    if (!flight_.empty()) command.arguments.push_back("flight=" + flight_);
    if (!lines_.empty()) command.arguments.push_back("lines=" + lines_);
    if (force_) command.arguments.emplace_back("force");

    if (action_ == Action::exposure) firmware::parse_exposure_us(command);
    if (action_ == Action::pixels) firmware::parse_pixel_request(command);
    if (is_one_of({Action::suggest, Action::teach, Action::remap}))
      firmware::parse_recording_request(command);
    if (config::Budget budget; action_ == Action::budget) config::change_limit(budget, argument_);
    return command;
  }

  firmware::Command add_target() {
    hal::Spectrum target =
        hal::SpectrumSource(argument_).read(1, std::bind_front(&Files::input_spectra, &files_))[0];
    if (!name_.empty()) target.name = name_;
    return firmware::add_target_command(target);
  }

  firmware::Command more_like() const {
    const std::optional<hal::Crop> pixel = hal::parse_crop(argument_ + ",1,1");
    require(pixel.has_value(), "more-like needs an alert's LINE,SAMPLE, not ",
            hal::in_quotes(argument_));
    const fs::path flight = flight_.empty() ? latest_flight().first : folder_ / "flights" / flight_;
    return more_like_command(flight, pixel.value().line, pixel.value().sample, name_);
  }

  /// Of the vehicle: its folder and its manifest.
  std::pair<fs::path, firmware::Manifest> latest_flight() const {
    const std::vector<std::uint64_t> flights = flights_in(folder_);
    for (const std::uint64_t flight : flights | std::views::reverse) {
      const fs::path folder = flight_folder(folder_, flight);
      const std::optional<firmware::Packet> packet = saved_manifest(folder);
      if (packet && packet->envelope.vehicle == vehicle_)
        return {folder, std::get<firmware::Manifest>(firmware::decode_message(packet->payload))};
    }
    hal::refuse_file(folder_, "has no flight of " + hal::in_quotes(vehicle_) +
                                  " yet, so its classes and alerts are not known");
  }

  /// In the labels of the vehicle's latest flight.
  std::string encoded_lesson() {
    const auto [folder, manifest] = latest_flight();
    std::vector<std::string> names(manifest.legend.size());
    std::ranges::transform(manifest.legend, names.begin(), &firmware::Manifest::Class::name);
    LabelReader labels(label_input_.open_like(files_, argument_, like_));
    return encode_lesson(read_lesson(labels, manifest.legend, folder), names);
  }

  std::optional<fs::path> requested_file(std::uint64_t id) const {
    for (const std::uint64_t flight : flights_in(folder_)) {
      for (const char* extension : {".csv", ".model"}) {
        fs::path file =
            flight_folder(folder_, flight) / "files" / kernels::join_text(id, extension);
        if (exists(file)) return file;
      }
    }
    return {};
  }

  bool awaits_file(const CommandQueue& queue, std::uint64_t id) const {
    return !output_.empty() && queue.state(id) == State::answered && queue.result(id).done &&
           !requested_file(id);
  }

  void print(const CommandQueue& queue, std::uint64_t id) const {
    Report report;
    report.add("id", std::to_string(id));
    if (const std::optional<std::string> warning = queue.warning(id)) {
      warn(*warning);
      if (json_) report.add("warning", *warning);
    }
    if (const State state = queue.state(id); state != State::answered) {
      if (state == State::unknown)
        throw std::runtime_error("the command was withdrawn, or the station's folder removed");
      return report.add("state", state == State::queued ? "queued" : "delivered").print(json_);
    }
    const firmware::CommandResult result = queue.result(id);
    report.add("state", result.done ? "done" : "refused").add("text", hal::printable(result.text));
    if (const std::optional<firmware::Health>& health = result.health) {
      report.add("tier", health->tier)
          .add_all(json_ ? readings(*health) : readings_for_people(*health));
    }
    report.print(json_);
    if (!result.done)
      throw std::runtime_error("the vehicle refused the command: " + hal::printable(result.text));
  }

  std::filesystem::path folder_;
  std::string vehicle_;
  Action action_ = Action::status;
  std::string argument_;
  std::string max_error_;
  std::string coding_;
  std::string flight_;
  std::string lines_;
  std::string name_;
  bool force_ = false;
  std::filesystem::path like_;
  LabelInput label_input_;
  std::filesystem::path output_;
  Files files_;
  double wait_s_ = 30;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> command_command() {
  return std::make_unique<CommandCommand>();
}

}  // namespace swathe::ground
