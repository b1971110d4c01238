#include <thread>

#include "config/mission.hpp"
#include "firmware/wire/pixel_request.hpp"
#include "ground/cli/console.hpp"
#include "ground/cli/report.hpp"
#include "ground/commands/commands.hpp"
#include "ground/station/command_queue.hpp"
#include "ground/station/product.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"
#include "pipeline/model/model.hpp"

namespace swathe::ground {
namespace {

using kernels::require;
using State = CommandQueue::State;

/// What a command's envelope and words may take of a message.
constexpr std::size_t kMostModelBytes = firmware::kMostPacketBytes - 1024;

enum class Action { status, start, stop, budget, tier, model, pixels, result };
const Choices<Action> kActions{{"status", Action::status}, {"start", Action::start},
                               {"stop", Action::stop},     {"budget", Action::budget},
                               {"tier", Action::tier},     {"model", Action::model},
                               {"pixels", Action::pixels}, {"result", Action::result}};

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
                 "pixels LINE,SAMPLE,LINES,SAMPLES; for result an id");
    options.text("--max-error", max_error_,
                 "For pixels: in the stored values' units (default: 0, exact)");
    options.text("--flight", flight_, "For pixels: an earlier flight's id");
    options.number("--wait-s", wait_s_, 0, 1e8,
                   "How long to wait for the result. The command stays queued");
    options.json(json_);
  }

  void run() override {
    require(std::filesystem::is_directory(folder_), folder_.string(), ": there is no such folder");
    const bool takes_argument =
        action_ != Action::status && action_ != Action::start && action_ != Action::stop;
    require(takes_argument != argument_.empty(), word_for(action_, kActions),
            takes_argument ? " needs an" : " takes no", " argument; see --help");
    require(action_ == Action::pixels || (max_error_.empty() && flight_.empty()),
            "--max-error and --flight belong to pixels");
    const CommandQueue queue(folder_);
    const std::uint64_t id = action_ == Action::result ? hal::parse_count(argument_).value_or(0)
                                                       : queue.add(vehicle_, command());
    require(queue.state(id) != State::unknown, folder_.string(), " has no command ",
            hal::in_quotes(argument_));

    const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(wait_s_);
    while (is_pending(queue.state(id)) && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    print(queue, id);
  }

 private:
  /// Refuses here what the vehicle would refuse hours later.
  firmware::Command command() const {
    config::load_mission({}, std::vector{"vehicle=" + vehicle_});
    const std::string& name = word_for(action_, kActions);
    if (action_ == Action::model) {
      pipeline::load_model(argument_);
      return {name, {}, hal::InputFile(argument_).contents(kMostModelBytes)};
    }
    if (action_ == Action::pixels) {
      firmware::Command request{name, {argument_}};
      if (!max_error_.empty()) request.arguments.push_back("max_error=" + max_error_);
      if (!flight_.empty()) request.arguments.push_back("flight=" + flight_);
      firmware::parse_pixel_request(request);
      return request;
    }
    if (config::Budget budget; action_ == Action::budget) config::change_limit(budget, argument_);
    return {name, argument_.empty() ? std::vector<std::string>{} : std::vector{argument_}};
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
  std::string flight_;
  double wait_s_ = 30;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> command_command() {
  return std::make_unique<CommandCommand>();
}

}  // namespace swathe::ground
