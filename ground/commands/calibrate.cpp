#include <iostream>

#include "ground/calibration/frame_folder.hpp"
#include "ground/calibration/spectra.hpp"
#include "ground/cli/compute.hpp"
#include "ground/cli/console.hpp"
#include "ground/commands/commands.hpp"
#include "hal/sensor/replay_sensor.hpp"
#include "pipeline/model/calibration.hpp"
#include "pipeline/model/conditioning.hpp"

namespace swathe::ground {
namespace {

using kernels::require;

class CalibrateCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.path("CUBE", cube_, "A cube to calibrate, instead of captures to make frames from");
    options.path("--dark", captures_.dark, "A capture with the shutter shut");
    options.path("--white", captures_.white, "A capture of a reference panel, for reflectance");
    options.path("--flat", captures_.flat, "Instead, a capture of even light, to level the gains");
    options.number("--panel", captures_.panel_reflectance, 0.01, 1, "The panel's reflectance");
    options.number("--sigmas", defects_.sigmas, 3, 1000,
                   "How far from its neighbours an element's dark level may lie");
    options.path("--model", model_, "With a cube: prepare it as this model does in flight");
    options.path("-o,--output", output_, "The folder for the frames, or the cube's new header")
        .required();
    mission_.declare(options);
    options.crop(crop_);
    options.json(json_);
  }

  void run() override {
    const bool has_captures =
        !captures_.dark.empty() || !captures_.white.empty() || !captures_.flat.empty();
    require(has_captures == cube_.empty(),
            "give either captures (--dark, --white, --flat) to make frames, or a cube to calibrate "
            "with a mission's frames");
    require(captures_.panel_reflectance == 1 || !captures_.white.empty(), "--panel needs --white");
    files_.input(mission_.file());
    if (has_captures) {
      make(mission_.load());
    } else {
      apply(mission_.load());
    }
  }

 private:
  void make(const config::Mission& mission) {
    require(captures_.white.empty() || captures_.flat.empty(), "give --white or --flat, not both");
    require(!crop_ && model_.empty(), "--crop and --model go with a cube, not with captures");
    defects_.saturation = mission.calibration.saturation;
    MadeFrames made = make_frames(captures_, defects_, output_, files_);
    if (json_) made.findings.add("mission", made.mission_lines);
    made.findings.print(json_);
    if (!json_) std::cout << "\n" << made.mission_lines;
  }

  void apply(const config::Mission& mission) {
    hal::CubeReader cube(files_.input_cube(cube_), crop_);
    pipeline::CalibrationOptions options = mission.calibration;
    options.crop_sample = crop_ ? std::optional(crop_->sample) : std::nullopt;
    for (const auto& frame :
         {options.dark, options.white, options.gain, options.bad_elements, options.wavelengths}) {
      if (!frame.empty()) files_.input_cube(frame);
    }
    files_.input(model_);
    const hal::SensorInfo sensor = hal::describe_cube(cube.header());
    const pipeline::FittedStage prepare = prepare_stage(options, sensor);
    for (const std::string& warning : calibration_warnings(prepare, options, sensor)) warn(warning);
    kernels::Executor exec(for_console(mission.compute));
    write_spectra(exec, cube, prepare, files_.output_envi(output_)).print(json_);
  }

  pipeline::FittedStage prepare_stage(const pipeline::CalibrationOptions& options,
                                      const hal::SensorInfo& sensor) const {
    if (!model_.empty())
      return calibrated(pipeline::load_model(model_), options, sensor).tiers.at(0).stages.at(0);
    pipeline::FittedStage prepare{std::string(pipeline::kPrepareStage)};
    calibrate(prepare, options, sensor);
    return prepare;
  }

  std::filesystem::path cube_;
  Captures captures_;
  DefectOptions defects_;
  std::filesystem::path model_;
  std::filesystem::path output_;
  MissionArguments mission_;
  std::optional<hal::Crop> crop_;
  bool json_ = false;
  Files files_;
};

}  // namespace

std::unique_ptr<Command> calibrate_command() {
  return std::make_unique<CalibrateCommand>();
}

}  // namespace swathe::ground
