#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "ground/geo/flight_path.hpp"

namespace swathe::ground {

struct MapPoint {
  double x = 0;
  double y = 0;
};

/// Square cells, in rows from north to south.
struct Grid {
  MapPoint corner;  ///< The north-west one.
  double pixel_m = 0;
  std::size_t columns = 0;
  std::size_t rows = 0;
};

/// Of the UTM zone around a pose, or of the polar system beyond them.
int utm_epsg_code(const hal::Pose& pose);

/// Lays a flight's pixels on flat terrain. Each covers a quadrilateral, from the rays through its
/// two sides at the start and the end of its line, so neighbours meet with no gap.
class Projection {
 public:
  static constexpr std::size_t kMostSide = std::size_t{1} << 19U;

  /// Gives metres on the map, or NaN.
  using ToMap = std::function<MapPoint(double latitude_deg, double longitude_deg)>;
  using Paint = std::function<void(std::size_t column, std::size_t row, std::size_t sample)>;

  /// `path` must outlive it. A `pixel_m` of 0 chooses one that loses no pixel straight below.
  Projection(const FlightPath& path, double pixel_m, ToMap to_map);

  const Grid& grid() const { return grid_; }

  /// The corners of a line's pixels on the map, one more than its samples, where the line begins
  /// and where it ends. Nothing if it cannot be placed.
  std::optional<std::array<std::vector<MapPoint>, 2>> outline(std::size_t line) const;

  /// Paints each cell whose centre the line covers. False if the line cannot be placed.
  bool draw(std::size_t line, const Paint& paint) const;

 private:
  std::vector<MapPoint> footprint(const hal::Pose& pose, std::size_t parts) const;
  void fit_grid(double pixel_m);

  const FlightPath& path_;
  ToMap to_map_;
  Grid grid_;
};

}  // namespace swathe::ground
