#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "ground/converters/gdal/dataset.hpp"
#include "ground/converters/gdal/reprojection.hpp"
#include "ground/geo/terrain.hpp"

namespace swathe::ground {

/// A terrain model in any coordinate system, of which only the parts in use are in memory. Heights
/// are bilinear between the centres of its cells.
class TerrainFile final : public Terrain {
 public:
  /// `unit_m` is that of its heights, instead of the file's own. `offset_m` is added to them.
  TerrainFile(const std::filesystem::path& file, std::optional<double> unit_m, double offset_m);

  hal::Point cell_of(double latitude_deg, double longitude_deg) const override;
  double height_m(hal::Point cell) const override;
  double lowest_m() const override;
  double highest_m() const override;

  /// Where it lies, for messages.
  std::string describe_middle() const;

 private:
  /// A square of heights, with one more row and column that it shares with its neighbours.
  struct Patch {
    int column = -1;
    int row = -1;
    std::vector<float> heights_m = {};
  };

  const Patch& patch_at(int column, int row) const;
  void load(Patch& patch) const;

  std::filesystem::path file_;
  Dataset dataset_;
  GDALRasterBandH band_;
  int columns_;
  int rows_;
  hal::Affine to_cells_;
  hal::Point middle_;
  OGRSpatialReference system_;
  Reprojection from_globe_;
  double unit_m_;
  double offset_m_;
  mutable std::vector<Patch> patches_;  ///< A cache, in which each patch has one slot.
};

}  // namespace swathe::ground
