#include <iostream>

#include "ground/cli/compute.hpp"
#include "ground/cli/files.hpp"
#include "ground/commands/commands.hpp"
#include "ground/profile/reports.hpp"
#include "hal/storage/file.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using kernels::Backend;

/// `auto` means every back end that this machine has.
std::vector<Backend> backends_for(Backend wanted) {
  if (wanted != Backend::automatic) return {wanted};
  if (!kernels::why_no_cuda().empty()) return {Backend::cpu};
  return {Backend::cuda, Backend::cpu};
}

class ProfileCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.path("CUBE", cube_,
                 "The lines to fly; without it, the mission's, or a scene for its camera");
    options.path("--model", model_,
                 "From swathe train; without it, the mission's or one fitted now");
    options.path("-o,--output", folder_, "The folder for profile.json, trace.json and report.html")
        .required();
    options.number("--seconds", seconds_, 0.01, 600, "How long each tier runs flat out");
    mission_.declare(options);
    options.crop(crop_);
    options.json(json_);
  }

  void run() override {
    config::Mission mission = mission_.load();
    if (!cube_.empty()) mission.sensor.cube = cube_;
    if (!model_.empty()) mission.model = model_;
    if (crop_) {
      mission.sensor.crop = crop_;
      mission.calibration.crop_sample = crop_->sample;
    }
    Files files;
    if (!mission.sensor.cube.empty()) files.input_cube(mission.sensor.cube);
    for (const fs::path& input : {mission.model, mission_.file()}) {
      if (!input.empty()) files.input(input);
    }
    const fs::path figures = files.output(folder_ / "profile.json");
    const fs::path trace = files.output(folder_ / "trace.json");
    const fs::path page = files.output(folder_ / "report.html");

    const Workload workload = make_workload(mission);
    std::vector<BackendProfile> backends;
    Stopwatch stopwatch;
    for (const Backend backend : backends_for(mission.compute.backend)) {
      backends.push_back(
          stopwatch.time([&] { return measure_backend(workload, mission, backend, seconds_); }));
      backends.back().verdict = check_workload(workload, mission, mission_, backend);
    }

    Report report = profile_report(workload, mission, backends);
    report.add("compute_seconds", stopwatch.seconds());
    hal::write_file(trace, profile_trace(backends));
    hal::write_file(page, profile_page(report));
    hal::write_file(figures, report.json());
    if (json_) return report.print(true);
    std::cout << profile_table(workload, backends) << '\n' << profile_verdicts(backends) << '\n';
    Report().add("report", page).add("figures", figures).add("trace", trace).print(false);
  }

 private:
  fs::path cube_;
  fs::path model_;
  fs::path folder_;
  double seconds_ = 2;
  MissionArguments mission_;
  std::optional<hal::Crop> crop_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> profile_command() {
  return std::make_unique<ProfileCommand>();
}

}  // namespace swathe::ground
