#pragma once

#include "ground/converters/gdal/zone.hpp"
#include "ground/geo/swath.hpp"
#include "hal/formats/cube_file.hpp"

namespace swathe::ground {

/// Lays the lines of a raster that has a place. They count as seen from straight above.
class PlacedSwath final : public Swath {
 public:
  PlacedSwath(const hal::CubeFile& raster, const Zone& zone);

  /// Only its latitude and longitude are set.
  static hal::Pose middle_of(const hal::CubeFile& raster);

  double fine_pixel_m() const override { return fine_pixel_m_; }
  double coarse_pixel_m() const override { return coarse_pixel_m_; }
  LineFate trace(std::size_t line, std::size_t parts) override;

 private:
  std::size_t parts_for_extent() const override { return kPartsOfSmoothLine; }
  std::vector<GroundPoint> edge(std::size_t line, std::size_t parts) const;

  hal::Place place_;
  double samples_;
  Reprojection to_zone_;
  double fine_pixel_m_ = 0;
  double coarse_pixel_m_ = 0;
};

}  // namespace swathe::ground
