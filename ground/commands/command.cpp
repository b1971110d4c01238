#include <ranges>
#include <thread>

#include "config/mission.hpp"
#include "firmware/wire/limits.hpp"
#include "firmware/wire/recording_request.hpp"
#include "firmware/wire/target_request.hpp"
#include "firmware/wire/timed_command.hpp"
#include "ground/cli/console.hpp"
#include "ground/cli/report.hpp"
#include "ground/commands/commands.hpp"
#include "ground/labels/label_input.hpp"
#include "ground/labels/read_lesson.hpp"
#include "ground/station/command_check.hpp"
#include "ground/station/command_queue.hpp"
#include "ground/station/log_recovery.hpp"
#include "ground/station/map_folder.hpp"
#include "ground/station/more_like.hpp"
#include "ground/station/product.hpp"
#include "hal/spectra/spectrum_source.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/date.hpp"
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

/// A command as people type it.
struct Verb {
  std::string_view name;
  std::string_view argument = {};  ///< What it takes, in brackets if that may be left out.
  std::string_view options = {};   ///< Those that belong to it, each followed by a space.

  bool operator==(const Verb&) const = default;
};

constexpr auto kVerbs = std::to_array<Verb>({
    {"status"},
    {"start"},
    {"stop"},
    {"budget", "KEY=VALUE"},
    {"tier", "a name, a number or auto"},
    {"model", "a file"},
    {"pixels", "LINE,SAMPLE,LINES,SAMPLES", "--max-error --coding --flight "},
    {"suggest", "a count", "--flight --lines -o "},
    {"teach", "a file of labels", "--flight --force --like "},
    {"undo"},
    {"fetch", "", "-o "},
    {"remap", "", "--lines "},
    {"exposure", "microseconds"},
    {"targets"},
    {"add-target", "FILE[:NAME]", "--name "},
    {"more-like", "an alert's LINE,SAMPLE", "--name --flight "},
    {"remove-target", "a name"},
    {"capture", "[a number of lines]"},
    {"process", "[a capture's id]"},
    {"recordings"},
    {"protect", "a flight's id"},
    {"unprotect", "a flight's id"},
    {"delete", "a flight's id"},
    {"timed"},
    {"cancel", "a command's id"},
    {"result", "a command's id", "-o "},
});

/// As in "pixels, suggest and teach".
std::string verbs_with(std::string_view option) {
  std::vector<std::string_view> names;
  for (const Verb& verb : kVerbs) {
    if (verb.options.find(std::string(option) + " ") != std::string_view::npos)
      names.push_back(verb.name);
  }
  std::string list;
  for (std::size_t i = 0; i < names.size(); ++i)
    list.append(i == 0 ? "" : i + 1 < names.size() ? ", " : " and ").append(names[i]);
  return list;
}

/// A date, or +SECONDS from now.
firmware::UnixTime parse_time(const std::string& text) {
  const double now_s =
      std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  std::optional<double> unix_s = hal::parse_utc_date(text);
  if (const auto delay_s = hal::parse_number(text); delay_s && text.starts_with('+'))
    unix_s = now_s + *delay_s;
  require(
      unix_s < 7e9 && unix_s.has_value(), "--at is ", hal::in_quotes(text),
      "; it must be a date in UTC such as 2027-01-31T12:00:00Z, or seconds from now such as +90");
  require(unix_s > now_s, "--at ", text, " has passed; it is now ", hal::format_utc_date(now_s));
  return firmware::UnixTime(std::chrono::round<firmware::UnixTime::duration>(
      std::chrono::duration<double>(unix_s.value())));
}

bool is_pending(State state) {
  return state == State::queued || state == State::delivered;
}

class CommandCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.path("DIR", folder_, "The station's folder").required();
    options.text("VEHICLE", vehicle_, "As its mission names it").required();
    Choices<Verb> verbs;
    std::string arguments;
    for (const Verb& verb : kVerbs) {
      verbs.emplace_back(verb.name, verb);
      if (!verb.argument.empty())
        arguments += kernels::join_text(arguments.empty() ? "For " : "; for ", verb.name, " ",
                                        verb.argument);
    }
    options.choice("COMMAND", verb_, verbs, "`result` shows what became of an earlier one")
        .required();
    options.text("ARGUMENT", argument_, arguments);
    const auto help = [](std::string_view option, std::string_view text) {
      return kernels::join_text("For ", verbs_with(option), ": ", text);
    };
    options.text("--at", at_, "When the vehicle is to run it: a date in UTC, or +SECONDS from now");
    options.text("--name", name_, help("--name", "what detections will be called"));
    options.text("--max-error", max_error_,
                 help("--max-error", "in the stored values' units (default: 0, exact)"));
    options.text("--coding", coding_, help("--coding", "swathe (the default) or ccsds123"));
    options.text("--flight", flight_, help("--flight", "an earlier flight's id"));
    options.text("--lines", lines_, help("--lines", "FIRST,COUNT (default: all so far)"));
    options.flag("--force", force_,
                 help("--force", "even if nearly every label contradicts the map"));
    options.path("--like", like_, help("--like", "the flight's map, to lay polygons or points on"));
    label_input_.declare(options);
    options.path("-o,--output", output_, help("-o", "where to copy the file that comes"));
    options.number("--wait-s", wait_s_, 0, 1e8,
                   "How long to wait for the result. The command stays queued");
    options.json(json_);
  }

  void run() override {
    require(std::filesystem::is_directory(folder_), folder_.string(), ": there is no such folder");
    check_options();
    const CommandQueue queue(folder_);
    const std::uint64_t id = verb_.name == "result" ? hal::parse_count(argument_).value_or(0)
                                                    : queue.add(vehicle_, timed(command()));
    require(queue.state(id) != State::unknown, folder_.string(), " has no command ",
            hal::in_quotes(argument_));

    const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(wait_s_);
    // A timed command has no result until its time.
    const auto is_awaited = [this](State state) {
      return at_.empty() ? is_pending(state) : state == State::queued;
    };
    while ((is_awaited(queue.state(id)) || awaits_file(queue, id)) &&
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
  void check_options() {
    const bool is_optional = verb_.argument.starts_with('[');
    require(is_optional || verb_.argument.empty() == argument_.empty(), verb_.name,
            argument_.empty() ? " needs an" : " takes no", " argument; see --help");
    for (const auto& [option, is_given] : {std::pair("--name", !name_.empty()),
                                           {"--max-error", !max_error_.empty()},
                                           {"--coding", !coding_.empty()},
                                           {"--flight", !flight_.empty()},
                                           {"--lines", !lines_.empty()},
                                           {"--force", force_},
                                           {"--like", !like_.empty()},
                                           {"-o", !output_.empty()}}) {
      require(!is_given || verb_.options.find(std::string(option) + " ") != std::string_view::npos,
              option, " belongs to ", verbs_with(option));
    }
    require(at_.empty() || (verb_.name != "result" && output_.empty()),
            "--at cannot go with result or -o");
    if (!output_.empty()) files_.output(output_);
  }

  firmware::Command timed(firmware::Command command) const {
    return at_.empty() ? command : firmware::wrap({parse_time(at_), std::move(command)});
  }

  /// Refuses here what the vehicle would refuse hours later.
  firmware::Command command() {
    config::load_mission({}, std::vector{"vehicle=" + vehicle_});
    if (verb_.name == "add-target") return add_target();
    if (verb_.name == "more-like") return more_like();
    firmware::Command command{std::string(verb_.name)};
    if (verb_.name == "model") {
      pipeline::load_model(argument_);
      command.data = hal::InputFile(argument_).contents(kMostModelBytes);
    } else if (verb_.name == "teach") {
      command.data = encoded_lesson();
    } else if (!argument_.empty()) {
      command.arguments.push_back(argument_);
    }
    if (!max_error_.empty()) command.arguments.push_back("max_error=" + max_error_);
    if (!coding_.empty()) command.arguments.push_back("coding=" + coding_);
    if (!flight_.empty()) command.arguments.push_back("flight=" + flight_);
    if (!lines_.empty()) command.arguments.push_back("lines=" + lines_);
    if (force_) command.arguments.emplace_back("force");
    check_command(command);
    return command;
  }

  firmware::Command add_target() {
    hal::Spectrum target =
        hal::SpectrumSource(argument_).read(1, std::bind_front(&Files::input_spectra, &files_))[0];
    if (!name_.empty()) target.name = name_;
    return firmware::add_target_command(target);
  }

  firmware::Command more_like() const {
    const fs::path flight = flight_.empty()
                                ? latest_flight().first
                                : flight_folder(folder_, firmware::parse_flight(flight_));
    return more_like_command(flight, argument_, name_);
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
    const std::vector<std::string_view> rows = hal::split(result.text, "\n");
    report.add("state", result.done ? "done" : "refused").add("text", hal::printable(rows.front()));
    std::vector<Report> list;
    for (const std::string_view row : rows | std::views::drop(1))
      list.push_back(Report().add("item", hal::printable(row)));
    if (!list.empty()) report.add("list", list);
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
  Verb verb_ = kVerbs.front();
  std::string at_;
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
