#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ground/campaign/cube_list.hpp"
#include "ground/campaign/cube_output.hpp"
#include "ground/campaign/tile_worker.hpp"
#include "hal/storage/descriptor.hpp"

namespace swathe::ground {

/// The leader's side of `swathe process`: which tile comes next, and what has become of each cube.
class Campaign {
 public:
  /// Throws std::invalid_argument if the folders will not do, or another run has the output.
  Campaign(const Recipe& recipe, std::filesystem::path folder, std::filesystem::path output);

  /// Where the stages keep state, as for alerts, one rank gets all of a cube's tiles in order.
  std::optional<TileJob> next(std::size_t rank);
  void take(TileResult result);

  std::span<const CubeEntry> cubes() const { return cubes_; }
  std::uint64_t lines_mapped() const { return lines_mapped_; }

 private:
  /// The next tile of an open cube.
  struct Cursor {
    std::size_t cube = SIZE_MAX;
    std::size_t tile = 0;
  };

  bool has_tile(const Cursor& cursor) const;
  void open(std::size_t cube);
  void close(std::size_t cube, CubeEntry::Status status, std::string reason = "");
  void show_share_done() const;

  const Recipe& recipe_;
  std::filesystem::path folder_;
  std::filesystem::path output_;
  std::vector<CubeEntry> cubes_;
  hal::Descriptor lock_;
  std::map<std::size_t, CubeOutput> open_;
  Cursor shared_cursor_;
  std::map<std::size_t, Cursor> own_cursors_;  // By rank.
  std::size_t cubes_opened_ = 0;
  std::uint64_t lines_mapped_ = 0;
};

}  // namespace swathe::ground
