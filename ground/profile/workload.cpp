#include "ground/profile/workload.hpp"

#include <algorithm>
#include <functional>
#include <memory>

#include "ground/cli/compute.hpp"
#include "hal/sensor/replay_sensor.hpp"
#include "kernels/core/require.hpp"
#include "pipeline/training/train.hpp"
#include "sim/scene.hpp"

namespace swathe::ground {
namespace {

using kernels::join_text;
using OpenSensor = std::function<std::unique_ptr<hal::LineSensor>()>;

/// More than a cache holds, as in flight, and little enough for the vehicle's own memory.
constexpr std::size_t kHeldBytes = std::size_t{64} << 20U;
constexpr std::size_t kMostTiles = 16;
/// The drone camera's width and bands.
constexpr sim::SceneOptions kScene{.lines = 128, .samples = 1024, .bands = 224};

class SceneSensor final : public hal::LineSensor {
 public:
  explicit SceneSensor(const sim::SceneOptions& options)
      : scene_(options),
        info_{.format = scene_.header().format, .lines = options.lines},
        counts_(options.samples * options.bands),
        truth_(options.samples) {}

  const hal::SensorInfo& info() const override { return info_; }
  /// Of the last line read.
  const std::vector<kernels::Label>& truth() const { return truth_; }

  hal::ReadStatus read(std::span<std::byte> bytes, hal::LineInfo& line,
                       std::chrono::nanoseconds /*timeout*/) override {
    if (next_ == info_.lines) return hal::ReadStatus::end;
    scene_.draw_line(next_, counts_, truth_);
    std::ranges::copy(as_bytes(std::span(counts_)), bytes.begin());
    line = {.sequence = next_++, .valid = true};
    return hal::ReadStatus::line;
  }

 private:
  sim::Scene scene_;
  hal::SensorInfo info_;
  std::vector<std::uint16_t> counts_;
  std::vector<kernels::Label> truth_;
  std::size_t next_ = 0;
};

std::vector<kernels::Label> truth_of(const sim::SceneOptions& options) {
  SceneSensor sensor(options);
  std::vector<std::byte> bytes(sensor.info().format.line_bytes());
  std::vector<kernels::Label> labels;
  for (hal::LineInfo line; sensor.read(bytes, line, {}) == hal::ReadStatus::line;) {
    labels.insert(labels.end(), sensor.truth().begin(), sensor.truth().end());
  }
  return labels;
}

/// Without labels the classes are clusters, which cost the same to fly.
pipeline::Model fit_model(const config::Mission& mission, const pipeline::TrainingScene& scene) {
  pipeline::TrainOptions options = mission.train;
  if (scene.labels.empty() && options.clusters == 0) options.clusters = kScene.classes;
  std::vector<pipeline::LegendEntry> legend(options.clusters > 0 ? options.clusters
                                                                 : kScene.classes);
  for (std::size_t i = 0; i < legend.size(); ++i) legend[i].name = join_text("class ", i + 1);
  kernels::Executor exec(for_console(mission.compute));
  return pipeline::train(exec, {&scene, 1}, std::move(legend), options);
}

/// Fills whole tiles, from the start again if the lines run out.
void read_tiles(const OpenSensor& open, Workload& workload) {
  const pipeline::TileFormat& format = workload.format;
  std::unique_ptr<hal::LineSensor> sensor = open();
  workload.tiles = std::clamp<std::size_t>(
      std::min<std::size_t>(kHeldBytes / format.bytes(), *sensor->info().lines / format.lines), 1,
      kMostTiles);
  workload.bytes.resize(workload.tiles * format.bytes());
  const std::size_t line_bytes = format.line.line_bytes();
  for (std::span<std::byte> rest = workload.bytes; !rest.empty();) {
    hal::LineInfo line;
    if (sensor->read(rest.first(line_bytes), line, {}) == hal::ReadStatus::end) {
      sensor = open();
    } else {
      rest = rest.subspan(line_bytes);
    }
  }
}

}  // namespace

Workload make_workload(const config::Mission& mission) {
  Workload workload;
  const bool has_model = !mission.model.empty();
  const bool has_cube = !mission.sensor.cube.empty();
  if (has_model) workload.model = pipeline::load_model(mission.model);
  workload.source = has_cube ? mission.sensor.cube.filename() : "a generated scene";
  workload.model_name = has_model ? mission.model.filename() : "fitted to these lines";

  sim::SceneOptions scene = kScene;
  if (has_model) scene.bands = workload.model.bands.count;
  hal::ReplayOptions replay = mission.sensor;
  replay.line_rate_hz = 0;
  const OpenSensor open = [&]() -> std::unique_ptr<hal::LineSensor> {
    if (has_cube) return std::make_unique<hal::ReplaySensor>(replay);
    return std::make_unique<SceneSensor>(scene);
  };
  if (!has_model) {
    workload.model = fit_model(
        mission,
        {open, has_cube ? std::vector<kernels::Label>{} : truth_of(scene), mission.calibration});
  }

  const hal::SensorInfo sensor = open()->info();
  workload.format = {sensor.format, mission.tile.lines, sensor.no_data};
  try {
    pipeline::require_same_bands(workload.model.bands, sensor);
    workload.model = calibrated(std::move(workload.model), mission.calibration, sensor);
    kernels::require(workload.format.bytes() <= mission.budget.memory_mib << 20U, "a tile of ",
                     mission.tile.lines, " lines is larger than budget.memory_mib, which is ",
                     mission.budget.memory_mib);
  } catch (const std::invalid_argument& refusal) {
    throw std::invalid_argument(join_text(workload.source, " cannot be flown with the model ",
                                          workload.model_name, ": ", refusal.what()));
  }
  read_tiles(open, workload);
  return workload;
}

}  // namespace swathe::ground
