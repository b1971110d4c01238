#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "ground/geo/geotiff.hpp"
#include "hal/formats/cube_header.hpp"
#include "hal/recording/track.hpp"

namespace swathe::ground {

/// The poses of a map's lines that can be drawn, and the camera that took them.
class FlightPath {
 public:
  /// Refuses a track that has no such pose, or no field of view.
  FlightPath(const GeotiffJob& job, const hal::CubeHeader& map);

  const std::filesystem::path& name() const { return name_; }
  const hal::Geometry& geometry() const { return geometry_; }
  std::size_t lines() const { return poses_.size(); }
  std::size_t samples() const { return samples_; }
  const hal::Pose& middle() const { return middle_; }

  /// The usual size of a pixel straight below: along the line, and from one line to the next.
  double across_m() const { return across_m_; }
  double along_m() const { return along_m_; }

  /// The poses at which a line began and ended, halfway to its neighbours'.
  std::optional<std::array<hal::Pose, 2>> span_of(std::size_t line) const;

 private:
  void measure();
  std::optional<hal::Pose> halfway(std::size_t line, std::ptrdiff_t direction, double share) const;

  std::filesystem::path name_;
  hal::Geometry geometry_;
  std::size_t samples_;
  std::vector<std::optional<hal::Pose>> poses_;
  hal::Pose middle_;
  double across_m_ = 0;
  double along_m_ = 0;
};

}  // namespace swathe::ground
