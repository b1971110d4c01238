#pragma once

#include "config/mission.hpp"
#include "config/settings.hpp"

namespace swathe::config {

// Each declares the keys of one section of a mission, with their limits.
void read_sensor(Settings& settings, hal::ReplayOptions& sensor);
void read_live(Settings& settings, LiveOptions& live);
void read_camera(Settings& settings, hal::CameraOptions& camera, hal::Geometry& geometry);
void read_pose(Settings& settings, hal::PoseOptions& pose, hal::Geometry& geometry);
void read_autopilot(Settings& settings, AutopilotOptions& autopilot);
void read_capture(Settings& settings, CaptureRules& capture);
void read_recording(Settings& settings, hal::RecordingOptions& recording);
void read_service(Settings& settings, ServiceOptions& service);
void read_blocks(Settings& settings, BlockRules& blocks);
void read_link(Settings& settings, LinkOptions& link);
void read_storage(Settings& settings, StorageOptions& storage);
void read_budget(Settings& settings, Budget& budget);
void read_power(Settings& settings, PowerOptions& power);
void read_compute(Settings& settings, kernels::ExecutorOptions& compute);
void read_tile(Settings& settings, TileOptions& tile);
void read_products(Settings& settings, pipeline::ProductOptions& products);
void read_calibration(Settings& settings, pipeline::CalibrationOptions& calibration);
void read_train(Settings& settings, pipeline::TrainOptions& train);

void read_timetable(Settings& settings, const std::string& key, const std::string& period_key,
                    hal::Timetable& timetable);

/// A list in quotes keeps its brackets.
inline std::string_view items_of(std::string_view text) {
  return text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text;
}

template <class Items, class Format>
std::string list_of(const Items& items, const Format& format) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ",").append(format(item));
  return text;
}

}  // namespace swathe::config
