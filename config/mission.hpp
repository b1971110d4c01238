#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "config/board.hpp"
#include "hal/line/geometry.hpp"
#include "hal/link/contacts.hpp"
#include "hal/link/open_link.hpp"
#include "hal/pose/pose_source.hpp"
#include "hal/recording/recording.hpp"
#include "hal/sensor/camera.hpp"
#include "hal/sensor/replay_sensor.hpp"
#include "kernels/core/executor.hpp"
#include "pipeline/governor/limits.hpp"
#include "pipeline/model/calibration.hpp"
#include "pipeline/runtime/product_options.hpp"
#include "pipeline/runtime/tile.hpp"
#include "pipeline/training/train_options.hpp"

namespace swathe::config {

/// The sensors other than a replay.
struct LiveOptions {
  std::string genicam = {};
  std::string stream = {};
  std::size_t lines = 0;      ///< The flight ends after this many. 0: when the sensor does.
  bool is_simulated = false;  ///< The stream's exposure can then be set, as a replay's can.
};

/// What Swathe is to the autopilot at `pose.mavlink`, besides a listener.
struct AutopilotOptions {
  bool camera = false;
  std::size_t camera_id = 1;  ///< MAVLink has components for six cameras.
  bool messages = false;      ///< For the pilot.
};

/// When to capture, going by what the autopilot says. All that are set must hold.
struct CaptureRules {
  bool only_armed = false;
  std::filesystem::path boundary = {};
  double boundary_margin_m = 10;
  std::optional<double> least_altitude_m = {};  ///< Above home.

  bool any() const { return only_armed || !boundary.empty() || least_altitude_m; }
};

struct LinkOptions {
  std::string endpoint = {};                   ///< The vehicle connects; the station listens.
  std::optional<double> drain_timeout_s = {};  ///< Unlimited where absent.
  double resend_after_s = 30;
  hal::LinkMode mode = hal::LinkMode::automatic;
  std::optional<double> rate_bit_s = {};
  std::optional<std::uint64_t> max_packet_bytes = {};  ///< Suited to the mode where absent.
  hal::Timetable contacts = {};
  std::optional<double> health_every_s = 10;
  double manifest_every_s = 30;
  std::size_t apid = hal::LinkOptions::kDefaultApid;
  std::filesystem::path secret_key = {};
  std::filesystem::path station_key = {};
  bool insecure = false;
};

struct StorageOptions {
  std::filesystem::path dir = "swathe-storage";
  double outbox_mib = 1024;
  std::size_t deferred_mib = 1024;  ///< For raw tiles that must wait.
};

struct Budget : pipeline::Limits {
  std::size_t memory_mib = 2048;
  std::string tier = "auto";  ///< Or the name or number of the tier to pin.
};

struct TileOptions {
  std::size_t lines = pipeline::kDefaultTileLines;
  std::size_t slots = 0;  ///< Of the ring; 0 suits it to the back end and the sensor.
  std::size_t halo_lines =
      0;  ///< Tiles carry at least so many, for a model that is uploaded later.
};

/// Everything that a mission file can say. All programs read the same file, and each uses its part.
struct Mission {
  std::filesystem::path model = {};
  std::string vehicle = "vehicle";
  hal::ReplayOptions sensor = {};
  LiveOptions live = {};
  hal::CameraOptions camera = {};
  hal::Geometry geometry = {};
  hal::PoseOptions pose = {};
  hal::RecordingOptions recording = {};
  LinkOptions link = {};
  StorageOptions storage = {};
  Budget budget = {};
  PowerOptions power = {};
  kernels::ExecutorOptions compute = {};
  TileOptions tile = {};
  pipeline::ProductOptions products = {.drift = true};
  pipeline::CalibrationOptions calibration = {};
  pipeline::TrainOptions train = {};
  AutopilotOptions autopilot = {};
  CaptureRules capture = {};
};

/// The defaults, changed by the file and then by each KEY=VALUE. Paths come out absolute; the
/// model, the sensor's cube and the endpoint stay empty if nothing sets them. Throws
/// std::invalid_argument naming the file, the key, the value and the limit.
Mission load_mission(const std::optional<std::filesystem::path>& file,
                     std::span<const std::string> overrides = {});

/// Applies KEY=VALUE to one of the limits that can change in flight, and returns its full key.
std::string change_limit(Budget& budget, std::string_view assignment);

/// Every key with its value, in a form that `--set` takes.
std::map<std::string, std::string, std::less<>> describe_mission(Mission mission);

}  // namespace swathe::config
