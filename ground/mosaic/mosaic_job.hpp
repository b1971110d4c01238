#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "hal/sensor/camera.hpp"

namespace swathe::ground {

/// What `swathe mosaic` asks of swathe-gdal. The members are its options.
struct MosaicJob {
  std::vector<std::filesystem::path> flights = {};
  std::filesystem::path output = {};
  std::filesystem::path report = {};
  std::string layer = "classes";
  std::optional<double> pixel_m = {};

  std::filesystem::path dem = {};
  std::optional<double> dem_offset_m = {};
  std::optional<double> dem_unit_m = {};
  std::optional<double> terrain_m = {};

  std::filesystem::path boundary = {};
  std::string boundary_layer = {};
  std::string boundary_crs = {};
  std::string name_field = {};

  std::optional<double> max_roll_deg = {};
  std::optional<double> max_turn_deg = {};

  // Each list has one entry for all the flights, one for each, or none.
  std::vector<std::filesystem::path> pose_logs = {};
  std::vector<std::filesystem::path> attitude_logs = {};
  std::vector<double> first_line_s = {};
  std::optional<double> line_rate_hz = {};
  bool keep_stale = false;

  std::optional<double> field_of_view_deg = {};
  std::vector<double> boresight_deg = {};  ///< Three, or none.
  std::vector<double> lever_arm_m = {};    ///< Likewise.

  std::filesystem::path work = {};  ///< A folder for drafts, which `run_mosaic` provides.
};

/// Has swathe-gdal do the job, and gives the result's JSON. Nothing is left behind if it fails or
/// is stopped.
std::string run_mosaic(MosaicJob job, const hal::Warn& warn,
                       const std::function<void(double fraction)>& on_progress,
                       const std::stop_token& stop);

/// The job that swathe-gdal's arguments stand for.
MosaicJob mosaic_job_of(const std::vector<std::string>& arguments);

/// swathe-gdal's way back to `run_mosaic`, through files in the work folder.
class MosaicChannel {
 public:
  explicit MosaicChannel(const MosaicJob& job) : work_(job.work) {}

  /// Returns false once the work is to stop.
  bool report_progress(double fraction);
  void report_result(const std::string& json) const;

 private:
  std::filesystem::path work_;
  std::chrono::steady_clock::time_point due_;
};

}  // namespace swathe::ground
