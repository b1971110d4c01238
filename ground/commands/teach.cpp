// The commands `suggest` and `teach`, which both look at a cube through a model.

#include "pipeline/teaching/teach.hpp"

#include "ground/cli/compute.hpp"
#include "ground/cli/console.hpp"
#include "ground/cli/files.hpp"
#include "ground/cli/model_report.hpp"
#include "ground/commands/commands.hpp"
#include "ground/formats/import.hpp"
#include "ground/labels/label_input.hpp"
#include "ground/labels/read_lesson.hpp"
#include "hal/sensor/replay_sensor.hpp"
#include "kernels/core/require.hpp"
#include "pipeline/teaching/suggest.hpp"

namespace swathe::ground {
namespace {

class ModelledCubeCommand : public Command {
 protected:
  /// The cube, as a flight of this mission would see it.
  struct Scene {
    Scene(const config::Mission& mission, const pipeline::Model& given,
          std::unique_ptr<hal::LineSensor> sensor)
        : exec(for_console(mission.compute)),
          model(calibrated(given, mission.calibration, sensor->info())),
          blocks(exec, model, std::move(sensor)) {}

    kernels::Executor exec;
    pipeline::Model model;
    pipeline::SceneBlocks blocks;
  };

  void declare_inputs(Options& options) {
    options.path("CUBE", cube_path_, "A cube or a recording of the new day").required();
    options.path("--model", model_path_, "From swathe train or swathe teach").required();
  }

  void declare_rest(Options& options) {
    label_input_.declare(options);
    mission_.declare(options);
    options.crop(crop_);
    options.json(json_);
  }

  void open_inputs() {
    cube_ = files_.input_cube(cube_path_);
    files_.input(model_path_);
    files_.input(mission_.file());
    model_ = pipeline::load_model(model_path_);
  }

  Scene open_scene() const {
    config::Mission mission = mission_.load();
    mission.calibration.crop_sample = crop_ ? std::optional(crop_->sample) : std::nullopt;
    auto sensor = std::make_unique<hal::ReplaySensor>(
        hal::ReplayOptions{.cube = replayable(cube_path_), .crop = crop_});
    try {
      pipeline::require_same_bands(model_.bands, sensor->info());
    } catch (const std::invalid_argument& fault) {
      hal::refuse_file(cube_path_, kernels::join_text("does not suit ", model_path_.string(), ": ",
                                                      fault.what()));
    }
    return {mission, model_, std::move(sensor)};
  }

  std::filesystem::path cube_path_;
  std::filesystem::path model_path_;
  std::filesystem::path output_;
  LabelInput label_input_;
  MissionArguments mission_;
  std::optional<hal::Crop> crop_;
  bool json_ = false;

  Files files_;
  hal::CubeFile cube_;
  pipeline::Model model_;
};

class SuggestCommand final : public ModelledCubeCommand {
 public:
  void declare(Options& options) override {
    declare_inputs(options);
    options.count("--count", count_, 1, firmware::kMostSuggestions, "How many pixels to choose")
        .required();
    options.path("--within", within_,
                 "Chooses only pixels that are not 0 in this map, or lie in these polygons");
    options.path("-o,--output", output_, "The CSV file to write, with the classes left to fill in")
        .required();
    declare_rest(options);
  }

  void run() override {
    open_inputs();
    std::vector<Label> within;
    if (!within_.empty()) within = label_input_.over(files_, within_, cube_, crop_).read_known();
    files_.output(output_);

    Scene scene = open_scene();
    Stopwatch stopwatch;
    std::vector<pipeline::PixelPosition> pixels = stopwatch.time(
        [&] { return pipeline::suggest(scene.blocks, scene.model, count_, {.within = within}); });
    // Tables of labels count in the whole cube.
    for (pipeline::PixelPosition& pixel : pixels) {
      pixel.line += crop_.value_or(hal::Crop{}).line;
      pixel.sample += crop_.value_or(hal::Crop{}).sample;
    }
    if (pixels.size() < count_)
      warn(
          kernels::join_text("there are only ", pixels.size(), " different pixels to choose from"));
    hal::write_file(output_, table_to_label(pixels));
    Report()
        .add("backend", to_string(scene.exec.backend()))
        .add("pixels", pixels.size())
        .add("compute_seconds", stopwatch.seconds())
        .add("output", output_)
        .print(json_);
  }

 private:
  std::size_t count_ = 0;
  std::filesystem::path within_;
};

class TeachCommand final : public ModelledCubeCommand {
 public:
  void declare(Options& options) override {
    declare_inputs(options);
    options.path("--labels", labels_, "The new labels: a table, a label map, polygons or points")
        .required();
    options.flag("--force", force_, "Teach even if nearly every label contradicts the map");
    options.path("-o,--output", output_, "The model file to write").required();
    declare_rest(options);
  }

  void run() override {
    open_inputs();
    LabelReader labels = label_input_.over(files_, labels_, cube_, crop_);
    std::vector<firmware::Manifest::Class> legend;
    for (const auto& [name, rgb] : model_.legend) legend.push_back({name, rgb});
    const firmware::Lesson lesson = read_lesson(labels, legend, model_path_);
    files_.output(output_);

    Scene scene = open_scene();
    Stopwatch stopwatch;
    pipeline::Teaching teaching =
        stopwatch.time([&] { return pipeline::teach(scene.blocks, scene.model, lesson, force_); });
    for (const std::string& warning : teaching.warnings) warn(warning);
    // The calibration for this cube or crop is no part of the lesson.
    for (std::size_t tier = 0; tier < model_.tiers.size(); ++tier)
      teaching.model.tiers[tier].stages.front() = model_.tiers[tier].stages.front();
    pipeline::save_model(teaching.model, output_);
    Report()
        .add("backend", to_string(scene.exec.backend()))
        .add("labelled_pixels", teaching.labels_used)
        .add("classes", teaching.model.legend.size())
        .add("new_classes", lesson.new_classes.size())
        .add("old_samples", teaching.old_samples)
        .add("accuracy_before", teaching.accuracy_before)
        .add("accuracy_after", teaching.accuracy_after)
        .add("changed_share", teaching.changed_share)
        .add("covered_share", teaching.covered_share)
        .add("tiers", describe_tiers(teaching.model))
        .add("compute_seconds", stopwatch.seconds())
        .add("model_id", model_id_text(teaching.model))
        .add("output", output_)
        .print(json_);
  }

 private:
  std::filesystem::path labels_;
  bool force_ = false;
};

}  // namespace

std::unique_ptr<Command> suggest_command() {
  return std::make_unique<SuggestCommand>();
}

std::unique_ptr<Command> teach_command() {
  return std::make_unique<TeachCommand>();
}

}  // namespace swathe::ground
