#include "ground/profile/workload.hpp"

#include <algorithm>
#include <functional>
#include <memory>

#include "ground/cli/compute.hpp"
#include "ground/cli/console.hpp"
#include "ground/profile/scene_sensor.hpp"
#include "hal/sensor/replay_sensor.hpp"
#include "kernels/core/require.hpp"
#include "pipeline/training/train.hpp"

namespace swathe::ground {
namespace {

using kernels::join_text;
using OpenSensor = std::function<std::unique_ptr<hal::LineSensor>()>;

/// More than a cache holds, as in flight, and little enough for the vehicle's own memory.
constexpr std::size_t kHeldBytes = std::size_t{64} << 20U;
constexpr std::size_t kMostTiles = 16;
constexpr std::size_t kSceneLines = 128;
constexpr std::size_t kSceneClasses = sim::SceneOptions{}.classes;
constexpr hal::LineFormat kDroneCamera{.samples = 1024, .bands = 224};

bool describes_camera(const hal::CameraOptions& camera) {
  return !camera.header.empty() || (camera.samples > 0 && camera.bands > 0);
}

/// The mission's camera, or else the drone's with the model's bands.
hal::SensorInfo scene_camera(const config::Mission& mission, const pipeline::Model& model) {
  hal::SensorInfo camera{kDroneCamera};
  if (model.bands.count > 0) camera.format.bands = model.bands.count;
  if (describes_camera(mission.camera)) camera = hal::describe_camera(mission.camera);
  camera.lines = kSceneLines;
  return camera;
}

std::vector<kernels::Label> truth_of(SceneSensor sensor) {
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
  if (scene.labels.empty() && options.clusters == 0) options.clusters = kSceneClasses;
  std::vector<pipeline::LegendEntry> legend(options.clusters > 0 ? options.clusters
                                                                 : kSceneClasses);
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

bool flies_replay(const config::Mission& mission) {
  return !mission.sensor.cube.empty() && mission.live.genicam.empty() &&
         mission.live.stream.empty();
}

Workload make_workload(const config::Mission& mission) {
  Workload workload;
  const bool has_model = !mission.model.empty();
  const bool has_cube = !mission.sensor.cube.empty();
  if (has_model) workload.model = pipeline::load_model(mission.model);
  workload.source = describes_camera(mission.camera) ? "a scene generated for the mission's camera"
                                                     : "a generated scene";
  if (has_cube) workload.source = mission.sensor.cube.filename();
  const bool has_own_rate = !flies_replay(mission) && mission.camera.line_rate_hz > 0;
  workload.line_rate_hz = has_own_rate ? mission.camera.line_rate_hz : mission.sensor.line_rate_hz;
  workload.model_name = has_model ? mission.model.filename() : "fitted to these lines";

  const auto scene = [&] {
    return SceneSensor(scene_camera(mission, workload.model), mission.calibration.saturation);
  };
  hal::ReplayOptions replay = mission.sensor;
  replay.line_rate_hz = 0;
  const OpenSensor open = [&]() -> std::unique_ptr<hal::LineSensor> {
    if (has_cube) return std::make_unique<hal::ReplaySensor>(replay);
    return std::make_unique<SceneSensor>(scene());
  };
  if (!has_model) {
    workload.model = fit_model(
        mission,
        {open, has_cube ? std::vector<kernels::Label>{} : truth_of(scene()), mission.calibration});
  }

  const hal::SensorInfo sensor = open()->info();
  workload.format = {sensor.format, mission.tile.lines, sensor.no_data};
  if (has_cube && !flies_replay(mission) && describes_camera(mission.camera)) {
    const std::size_t samples = hal::describe_camera(mission.camera).format.samples;
    if (samples != sensor.format.samples) {
      warn(join_text(workload.source, " has ", sensor.format.samples,
                     " samples and the mission's camera ", samples,
                     "; leave the cube out to profile the camera"));
    }
  }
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
