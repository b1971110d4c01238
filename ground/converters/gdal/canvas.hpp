#pragma once

#include <compare>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <ogr_spatialref.h>

#include "ground/converters/gdal/dataset.hpp"
#include "ground/geo/grid.hpp"
#include "ground/maps/legend.hpp"

namespace swathe::ground {

/// A tiled GeoTIFF that is painted in any order, with only the blocks in use in memory. Cells are
/// floats here, and NaN is no data. It is a draft, which is removed unless it is saved.
class Canvas {
 public:
  static constexpr std::size_t kBlockSide = 256;
  /// How often a painter of lines should call `release_idle_blocks`.
  static constexpr std::size_t kLinesBetweenReleases = 64;

  /// How cells are stored. As 16-bit numbers, 0 is no data.
  enum class Type { uint16, float32 };

  struct BlockIndex {
    std::size_t row = 0;
    std::size_t column = 0;

    auto operator<=>(const BlockIndex&) const = default;
  };

  /// Is told how far a step has come, from 0 to 1. It may throw to end the step.
  using Progress = std::function<void(double fraction)>;

  Canvas(std::filesystem::path draft, std::size_t columns, std::size_t rows, Type type);
  ~Canvas();
  Canvas(const Canvas&) = delete;
  Canvas& operator=(const Canvas&) = delete;

  // These three come before any painting.
  GDALDatasetH dataset() const { return dataset_.get(); }
  void place(const Grid& grid, OGRSpatialReference system);
  void describe(const std::optional<Legend>& legend, const std::string& unit);

  /// Lasts until the next call.
  float& at(std::size_t column, std::size_t row) {
    const BlockIndex index{row / kBlockSide, column / kBlockSide};
    if (current_ == nullptr || index != current_index_) current_ = block(index).data();
    return current_[row % kBlockSide * kBlockSide + column % kBlockSide];
  }
  /// Row by row. Lasts until the next call.
  std::span<float> block(BlockIndex index);
  /// Those that have been asked for.
  const std::set<BlockIndex>& blocks() const { return used_; }

  /// Writes out the blocks that have not been asked for since the last call.
  void release_idle_blocks();

  /// Each makes `output` appear whole or not at all, and ends the painting.
  void save(const std::filesystem::path& output);
  void save_cloud_optimized(const std::filesystem::path& output, const Progress& progress);

 private:
  struct Held {
    std::vector<float> cells;
    bool is_idle = false;
  };

  std::vector<float> read_block(GDALRasterBandH band, BlockIndex index) const;
  void write_block(GDALRasterBandH band, BlockIndex index, std::vector<float> cells) const;
  void release_all_blocks();
  void add_overviews(const Progress& progress);
  void close();

  std::filesystem::path draft_;
  Type type_;
  Dataset dataset_;
  GDALRasterBandH band_ = nullptr;
  std::set<BlockIndex> used_;
  std::map<BlockIndex, Held> held_;
  BlockIndex current_index_;
  float* current_ = nullptr;
};

/// Throws std::runtime_error with GDAL's last message.
void require_done(bool done);

}  // namespace swathe::ground
