#pragma once

#include <optional>

#include "config/mission.hpp"
#include "firmware/preflight/disk_timing.hpp"
#include "firmware/preflight/findings.hpp"
#include "firmware/preflight/line_flow.hpp"

namespace swathe::firmware {

struct Disks {
  DiskTiming storage;
  std::optional<DiskTiming> recording = {};
};

/// What the flight will ask of its disks, and how long they will last.
struct DiskForecast {
  double deferring_bytes_per_s = 0;  ///< While every tile is deferred.
  double deferring_lasts_s = 0;
  double recording_bytes_per_s = 0;
  std::optional<double> recording_lasts_s = {};
};

/// Times the mission's disks, and finds what is wrong with them whatever is flown.
Disks time_disks(const config::Mission& mission, Findings& findings);

/// Of the parts "disk" and "recording". Earlier flights' tiles take `deferred_bytes` of the quota.
DiskForecast judge_disks(const Disks& disks, const config::Mission& mission,
                         const pipeline::Limits& limits, const pipeline::TileFormat& format,
                         const LineFlow& flow, std::uint64_t deferred_bytes, Findings& findings);

}  // namespace swathe::firmware
