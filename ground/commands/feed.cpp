#include "sim/feed.hpp"

#include <csignal>

#include "ground/cli/console.hpp"
#include "ground/cli/files.hpp"
#include "ground/cli/report.hpp"
#include "ground/commands/commands.hpp"
#include "ground/formats/import.hpp"
#include "hal/pose/pose_log.hpp"
#include "hal/sensor/replay_sensor.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

class FeedCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.path("CUBE", cube_, "The recorded cube to play").required();
    options.text("--to", place_, "The vehicle's sensor.stream: tcp://HOST:PORT, a pipe, or -")
        .required();
    options.number("--line-rate-hz", line_rate_hz_, 0, 1e6,
                   "0: as fast as the vehicle takes lines");
    options.path("--pose-log", pose_.log, "A CSV file of poses to send with the lines");
    options.path("--attitude-log", pose_.attitude_log,
                 "Attitudes, if --pose-log has only positions");
    options.path("--faults", faults_file_, "A YAML file of faults");
    options
        .custom("--fault", "KEY=VALUE", "One fault, such as drop_share=0.01", "KEY=VALUE",
                [this](const std::string& text) {
                  faults_.push_back(text);
                  return text.find('=') != std::string::npos;
                })
        .repeated();
    options.number("--timeout-s", timeout_s_, 0.01, 1e6, "How long to wait for the vehicle");
    options.crop(crop_);
    options.json(json_);
  }

  void run() override {
    kernels::require(place_ != "-" || !json_, "--json and --to - cannot share standard output");
    kernels::require(line_rate_hz_ == 0 || line_rate_hz_ >= 1e-3, "--line-rate-hz is ",
                     hal::format_number(line_rate_hz_), "; it must be 0, or 0.001 or more");
    std::signal(SIGPIPE, SIG_IGN);
    Files().input_cube(cube_);
    hal::ReplaySensor source({.cube = replayable(cube_), .crop = crop_});
    std::optional<hal::PoseLog> log;
    kernels::require(pose_.attitude_log.empty() || !pose_.log.empty(),
                     "--attitude-log needs --pose-log");
    if (!pose_.log.empty()) {
      log.emplace(pose_, line_rate_hz_, crop_.value_or(hal::Crop{}).line);
      for (const std::string& warning : log->warnings()) warn(warning);
    }
    const auto lines = static_cast<double>(source.info().lines.value());
    const sim::FeedOptions options{line_rate_hz_, read_faults(), log ? &*log : nullptr,
                                   [lines](std::uint64_t line) {
                                     show_progress("feeding", static_cast<double>(line) / lines);
                                   }};

    const auto outlet = hal::open_stream_outlet(
        place_, source.info().format.line_bytes(),
        std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(timeout_s_)));
    const sim::FeedReport fed = sim::feed(source, *outlet, options);
    clear_progress();
    if (place_ != "-") print(fed);
  }

 private:
  sim::CameraFaults read_faults() const {
    config::Settings settings(faults_file_.empty() ? std::nullopt : std::optional(faults_file_),
                              faults_);
    sim::CameraFaults faults;
    sim::read_camera_faults(settings, "", faults);
    settings.require_known_keys();
    kernels::require(line_rate_hz_ > 0 || !faults.needs_line_rate(),
                     "a fault that is given in seconds needs --line-rate-hz");
    return faults;
  }

  void print(const sim::FeedReport& fed) const {
    Report report;
    report.add("lines", fed.lines)
        .add("dropped", fed.dropped)
        .add("repeated", fed.repeated)
        .add("damaged", fed.damaged)
        .add("seconds", fed.seconds);
    if (json_) report.add("lost_lines", fed.lost_lines);
    report.print(json_);
  }

  std::filesystem::path cube_;
  std::string place_;
  double line_rate_hz_ = 0;
  hal::PoseOptions pose_;
  std::filesystem::path faults_file_;
  std::vector<std::string> faults_;
  double timeout_s_ = 60;
  std::optional<hal::Crop> crop_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> feed_command() {
  return std::make_unique<FeedCommand>();
}

}  // namespace swathe::ground
