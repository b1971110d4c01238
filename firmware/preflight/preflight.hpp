#pragma once

#include <optional>
#include <string>
#include <vector>

#include "firmware/preflight/disk_check.hpp"
#include "firmware/preflight/earlier_runs.hpp"
#include "firmware/preflight/link_check.hpp"

namespace swathe::firmware {

/// What a check found, besides the memory plan and the tiers. What it did not reach is absent.
struct Preflight {
  Findings findings = {};
  std::vector<std::string> parts = {};  ///< Those that were tried.
  Disks disks = {};
  Waiting waiting = {};
  std::vector<std::string> in_force = {};
  std::optional<CameraReading> camera = {};  ///< Without its lines.
  std::optional<UnixTime> date = {};
  std::optional<bool> station_answers = {};  ///< Nothing on a one-way link.
  std::optional<LineFlow> flow = {};
  std::optional<DiskForecast> disk_use = {};
  std::optional<LinkForecast> link = {};
};

}  // namespace swathe::firmware
