#pragma once

#include <cstddef>
#include <optional>

#include "ground/geo/flight_path.hpp"
#include "ground/geo/outline.hpp"

namespace swathe::ground {

/// Where a raster's lines lie on a map.
class Swath {
 public:
  virtual ~Swath() = default;

  /// The usual size of a pixel, by its shorter and by its longer side.
  virtual double fine_pixel_m() const = 0;
  virtual double coarse_pixel_m() const = 0;

  /// Finds the outline of a line that is cut into `parts`. It is there if this gives `used`.
  /// Lines are quickest in order.
  virtual LineFate trace(std::size_t line, std::size_t parts) = 0;
  const Outline& outline() const { return outline_; }

  /// Widens `extent` to hold a line, if that can be traced.
  LineFate measure(std::size_t line, Extent& extent);

 protected:
  /// Without terrain a line is nearly straight, even from orbit.
  static constexpr std::size_t kPartsOfSmoothLine = 16;

  /// How many parts show the extent of a line.
  virtual std::size_t parts_for_extent() const = 0;

  Outline outline_;
};

/// Lays each line where the rays through its pixels' sides meet the ground, at its start and at its
/// end.
class PosedSwath final : public Swath {
 public:
  /// `path` must outlive it.
  PosedSwath(const FlightPath& path, ToMap to_map);

  double fine_pixel_m() const override;
  double coarse_pixel_m() const override;
  LineFate trace(std::size_t line, std::size_t parts) override;

 private:
  std::size_t parts_for_extent() const override;
  bool is_smeared() const;

  const FlightPath& path_;
  RayCaster caster_;
  std::optional<hal::Pose> end_pose_;  ///< That of the outline's end, if it was found.
};

}  // namespace swathe::ground
