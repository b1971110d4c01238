#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/mission.hpp"
#include "pipeline/model/model.hpp"
#include "pipeline/runtime/tile.hpp"

namespace swathe::ground {

/// What is profiled: a model, and a few full tiles that are flown over and over.
struct Workload {
  std::string source;      ///< Of the lines, for people.
  std::string model_name;  ///< Likewise.
  pipeline::Model model;
  pipeline::TileFormat format;
  std::size_t tiles = 0;
  std::vector<std::byte> bytes;
  double line_rate_hz = 0;  ///< Of the mission's camera or replay. 0 where it sets none.
};

/// Whether the mission flies a replay, and not a camera.
bool flies_replay(const config::Mission& mission);

/// Takes the mission's model and cube. In place of a cube it generates a scene as the mission's
/// camera would give it, and in place of a model it fits one to the lines.
Workload make_workload(const config::Mission& mission);

}  // namespace swathe::ground
