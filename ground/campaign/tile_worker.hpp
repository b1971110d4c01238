#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "config/mission.hpp"
#include "ground/cluster/cluster.hpp"
#include "ground/cluster/serialization.hpp"

namespace swathe::ground {

/// One tile of one cube of a campaign.
struct TileJob {
  std::size_t cube = 0;
  std::size_t tile = 0;
  std::string path = {};
  std::uint32_t model_id = 0;  ///< As the leader found it.

  std::string packed() const { return pack(cube, tile, path, model_id); }
  void read(std::string_view bytes) { unpack(bytes, cube, tile, path, model_id); }
};

struct TileResult {
  std::size_t cube = 0;
  std::size_t tile = 0;
  std::vector<std::string> messages = {};
  std::string refusal = {};  ///< Instead, what is wrong with the cube.

  std::string packed() const { return pack(cube, tile, messages, refusal); }
  void read(std::string_view bytes) { unpack(bytes, cube, tile, messages, refusal); }
};

/// Turns each TileJob into a TileResult. Its setup is a kernels::Backend, and it loads the
/// mission only then. What the stages keep from one tile to the next lasts until another cube
/// comes.
std::unique_ptr<Worker> tile_worker(std::function<config::Mission()> load_mission);

}  // namespace swathe::ground
