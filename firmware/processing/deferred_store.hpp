#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "firmware/outbox/entry.hpp"
#include "pipeline/runtime/tile_ring.hpp"

namespace swathe::firmware {

struct DeferredTile {
  std::uint64_t first_line = 0;
  std::uint64_t valid_lines = 0;
};

/// Raw tiles that wait for time or power: one checksummed file each, within a quota.
///
/// The outbox's Progress says which files count, so a crash at any moment neither loses a tile
/// silently nor has one mapped twice. After `open`, any thread may use it.
class DeferredStore {
 public:
  static constexpr std::uint32_t kFormatVersion = 2;

  DeferredStore(std::filesystem::path folder, const pipeline::TileFormat& format,
                std::size_t quota_bytes);

  /// How many tiles the quota holds.
  static std::size_t capacity_of(const pipeline::TileFormat& format, std::size_t quota_bytes);

  /// Returns the tiles that `flight` left, oldest first, and deletes all others. Deferred lines
  /// whose files have gone become lost lines in `progress`.
  std::vector<DeferredTile> open(std::uint64_t flight, Progress& progress);

  bool has_room() const { return held_ < capacity_; }
  /// Claims room for one tile, which `write` or `remove` gives back.
  bool reserve();
  /// False if the disk refused it. `clock_zero` is the date at which the lines' clock read 0.
  bool write(const DeferredTile& name, const pipeline::Tile& tile, UnixTime clock_zero);
  /// Nothing if the file is damaged.
  std::optional<pipeline::Tile> read(const DeferredTile& name, const pipeline::TileRing::Slot& slot,
                                     UnixTime clock_zero) const;
  void remove(const DeferredTile& name);

 private:
  std::filesystem::path path_of(const DeferredTile& name) const;

  std::filesystem::path folder_;
  pipeline::TileFormat format_;
  std::size_t capacity_;
  std::uint64_t flight_ = 0;
  std::atomic<std::size_t> held_ = 0;
};

}  // namespace swathe::firmware
