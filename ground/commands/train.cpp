#include "pipeline/train.hpp"

#include <algorithm>

#include "ground/cli/compute.hpp"
#include "ground/cli/console.hpp"
#include "ground/cli/files.hpp"
#include "ground/cli/report.hpp"
#include "ground/commands/commands.hpp"
#include "ground/commands/model_report.hpp"
#include "ground/maps/labels.hpp"
#include "hal/sensor/replay_sensor.hpp"
#include "hal/storage/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using kernels::join_text;

/// Adds the classes that one more map names. A label must mean the same in every map.
void merge_legend(Legend& legend, const LabelReader& map) {
  const Legend stated = stated_legend(map.header());
  legend.resize(std::max(legend.size(), stated.size()));
  for (std::size_t i = 0; i < stated.size(); ++i) {
    hal::ClassEntry& entry = legend[i];
    if (entry.name.empty()) entry.name = stated[i].name;
    if (!entry.rgb) entry.rgb = stated[i].rgb;
    if (stated[i].name.empty() || hal::lower_case(stated[i].name) == hal::lower_case(entry.name))
      continue;
    hal::refuse_file(map.path(),
                     join_text("label ", i + 1, " is ", hal::in_quotes(stated[i].name),
                               " here, but ", hal::in_quotes(entry.name), " in an earlier map"));
  }
}

class TrainCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.paths("CUBE", cubes_, "ENVI or .npy cubes from one camera").required();
    options.paths("--labels", label_maps_, "A label map for each cube, in order; 0 is unlabelled")
        .required();
    options.path("-o,--output", output_, "The model file to write").required();
    mission_.declare(options);
    options.crop(crop_);
    options.json(json_);
  }

  void run() override {
    const config::Mission mission = mission_.load();
    kernels::require(label_maps_.size() <= cubes_.size(), "there are ", label_maps_.size(),
                     " label maps for ", cubes_.size(), " cubes");
    files_.input(mission_.file());
    for (std::size_t i = 0; i < cubes_.size(); ++i) add_scene(i);
    if (highest_label_ == 0) hal::refuse_file(label_maps_[0], "has no labelled pixel");
    files_.output(output_);

    kernels::Executor exec(for_console(mission.compute));
    Stopwatch stopwatch;
    const pipeline::Model model = stopwatch.time(
        [&] { return pipeline::train(exec, scenes_, model_legend(), mission.train); });
    pipeline::save_model(model, output_);
    Report()
        .add("backend", to_string(exec.backend()))
        .add("labelled_pixels", labelled_pixels_)
        .add("classes", model.legend.size())
        .add("stages", stage_names(model.tiers.front()))
        .add("compute_seconds", stopwatch.seconds())
        .add("model_id", model_id_text(model))
        .add("output", output_)
        .print(json_);
  }

 private:
  void add_scene(std::size_t index) {
    const hal::CubeFile cube = files_.input_cube(cubes_[index]);
    scenes_.push_back({std::make_unique<hal::ReplaySensor>(
                           hal::ReplayOptions{.cube = cubes_[index], .crop = crop_}),
                       {}});
    require_bands_of_first(index);
    if (index >= label_maps_.size()) {
      warn(cubes_[index].string() +
           " has no label map, so it only shapes the whitening and the embedding");
      return;
    }
    LabelReader map = LabelReader::over(cube, crop_, files_.input_cube(label_maps_[index]));
    merge_legend(legend_, map);
    const std::vector<Label>& labels = scenes_.back().labels = map.read_known();
    highest_label_ = std::max(highest_label_, std::ranges::max(labels));
    labelled_pixels_ += labels.size() - std::ranges::count(labels, kernels::kNoData);
  }

  void require_bands_of_first(std::size_t index) const {
    const hal::SensorInfo& first = scenes_.front().sensor->info();
    try {
      pipeline::require_same_bands({first.format.bands, first.wavelengths_nm},
                                   scenes_[index].sensor->info());
    } catch (const std::invalid_argument& error) {
      hal::refuse_file(cubes_[index], join_text("cannot share a model with ", cubes_[0].string(),
                                                ": ", error.what()));
    }
  }

  std::vector<pipeline::LegendEntry> model_legend() const {
    std::vector<pipeline::LegendEntry> entries;
    for (const hal::ClassEntry& entry : completed(legend_, highest_label_))
      entries.push_back({entry.name, *entry.rgb});
    return entries;
  }

  std::vector<fs::path> cubes_;
  std::vector<fs::path> label_maps_;
  fs::path output_;
  MissionArguments mission_;
  std::optional<hal::Crop> crop_;
  bool json_ = false;

  Files files_;
  std::vector<pipeline::TrainingScene> scenes_;
  Legend legend_;
  Label highest_label_ = 0;
  std::size_t labelled_pixels_ = 0;
};

}  // namespace

std::unique_ptr<Command> train_command() {
  return std::make_unique<TrainCommand>();
}

}  // namespace swathe::ground
