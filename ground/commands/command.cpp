#include <ranges>
#include <thread>

#include "config/mission.hpp"
#include "firmware/wire/limits.hpp"
#include "ground/cli/console.hpp"
#include "ground/cli/report.hpp"
#include "ground/commands/commands.hpp"
#include "ground/labels/label_input.hpp"
#include "ground/labels/read_lesson.hpp"
#include "ground/station/command_check.hpp"
#include "ground/station/command_queue.hpp"
#include "ground/station/log_recovery.hpp"
#include "ground/station/map_folder.hpp"
#include "ground/station/product.hpp"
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
  target,
  result
};
const Choices<Action> kActions{
    {"status", Action::status},     {"start", Action::start},     {"stop", Action::stop},
    {"budget", Action::budget},     {"tier", Action::tier},       {"model", Action::model},
    {"pixels", Action::pixels},     {"suggest", Action::suggest}, {"teach", Action::teach},
    {"undo", Action::undo},         {"fetch", Action::fetch},     {"remap", Action::remap},
    {"exposure", Action::exposure}, {"target", Action::target},   {"result", Action::result}};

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
                 "For budget KEY=VALUE; for tier a name, a number or auto; for model a file; for "
                 "pixels LINE,SAMPLE,LINES,SAMPLES; for suggest a count; for teach a file of "
                 "labels; for exposure microseconds; for target like or remove; for result an id");
    options
        .custom("MORE", "TEXT", "For target: LINE,SAMPLE NAME after like, and NAME after remove",
                "any text",
                [this](const std::string& word) {
                  more_.push_back(word);
                  return true;
                })
        .repeated();
    options.text("--max-error", max_error_,
                 "For pixels: in the stored values' units (default: 0, exact)");
    options.text("--flight", flight_, "For pixels, suggest and teach: an earlier flight's id");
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
    const std::optional<fs::path> file = requested_file(queue, id);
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
    const bool takes_argument = !is_one_of({status, start, stop, undo, fetch, remap});
    require(takes_argument != argument_.empty(), word_for(action_, kActions),
            takes_argument ? " needs an" : " takes no", " argument; see --help");
    require(action_ == target || more_.empty(), word_for(action_, kActions),
            " takes one argument; see --help");
    require(is_one_of({pixels, suggest, teach}) || flight_.empty(),
            "--flight belongs to pixels, suggest and teach");
    require(action_ == pixels || max_error_.empty(), "--max-error belongs to pixels");
    require(is_one_of({suggest, remap}) || lines_.empty(), "--lines belongs to suggest and remap");
    require(action_ == teach || (!force_ && like_.empty()), "--force and --like belong to teach");
    require(is_one_of({suggest, fetch, result}) || output_.empty(),
            "-o belongs to suggest, fetch and result");
    if (!output_.empty()) files_.output(output_);
  }

  /// Refuses here what the vehicle would refuse hours later.
  firmware::Command command() {
    config::load_mission({}, std::vector{"vehicle=" + vehicle_});
    firmware::Command command{word_for(action_, kActions)};
    if (action_ == Action::model) {
      pipeline::load_model(argument_);
      command.data = hal::InputFile(argument_).contents(kMostModelBytes);
    } else if (action_ == Action::teach) {
      command.data = encoded_lesson();
    } else if (!argument_.empty()) {
      command.arguments.push_back(argument_);
      command.arguments.insert(command.arguments.end(), more_.begin(), more_.end());
    }
    if (!max_error_.empty()) command.arguments.push_back("max_error=" + max_error_);
    if (!flight_.empty()) command.arguments.push_back("flight=" + flight_);
    if (!lines_.empty()) command.arguments.push_back("lines=" + lines_);
    if (force_) command.arguments.emplace_back("force");

    check_command(command);
    return command;
  }

  /// In the labels of the vehicle's latest flight.
  std::string encoded_lesson() {
    const std::vector<std::uint64_t> flights = flights_in(folder_);
    for (const std::uint64_t flight : flights | std::views::reverse) {
      const fs::path folder = flight_folder(folder_, flight);
      const std::optional<firmware::Packet> packet = saved_manifest(folder);
      if (!packet || packet->envelope.vehicle != vehicle_) continue;
      const auto legend =
          std::get<firmware::Manifest>(firmware::decode_message(packet->payload)).legend;
      std::vector<std::string> names(legend.size());
      std::ranges::transform(legend, names.begin(), &firmware::Manifest::Class::name);
      LabelReader labels(label_input_.open_like(files_, argument_, like_));
      return encode_lesson(read_lesson(labels, legend, folder), names);
    }
    hal::refuse_file(folder_, "has no flight of " + hal::in_quotes(vehicle_) +
                                  " yet, so its classes are not known");
  }

  static std::optional<fs::path> requested_file(const CommandQueue& queue, std::uint64_t id) {
    const std::optional<fs::path> table = queue.reply_file(id, "files", ".csv");
    return table ? table : queue.reply_file(id, "files", ".model");
  }

  bool awaits_file(const CommandQueue& queue, std::uint64_t id) const {
    return !output_.empty() && queue.state(id) == State::answered && queue.result(id).done &&
           !requested_file(queue, id);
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
  std::vector<std::string> more_;
  std::string max_error_;
  std::string flight_;
  std::string lines_;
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
