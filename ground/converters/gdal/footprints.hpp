#pragma once

#include <optional>
#include <string>
#include <vector>

#include <ogr_spatialref.h>

#include "ground/converters/gdal/zone.hpp"
#include "ground/geo/projection.hpp"
#include "ground/labels/label_job.hpp"

namespace swathe::ground {

/// The corners of one line's pixels: samples + 1 where it begins, and as many where it ends.
struct LineOutline {
  std::vector<hal::Point> begin;
  std::vector<hal::Point> end;

  hal::Point centre(std::size_t sample) const;
};

/// Where an image's pixels lie, by its own place or by its flight's track.
///
/// They are given in a plane in which each line is straight. That is the raster itself for an image
/// with a place, and the UTM zone for a flight.
class Footprints {
 public:
  explicit Footprints(const LabelJob& job);
  Footprints(const Footprints&) = delete;
  Footprints& operator=(const Footprints&) = delete;

  const hal::CubeHeader& header() const { return header_; }
  /// Of the map. Empty if it is not known.
  const OGRSpatialReference& system() const { return system_; }
  const hal::Affine& plane_to_map() const { return plane_to_map_; }
  /// On the map.
  hal::Point middle() const;
  /// In the plane, around all the pixels.
  const OGREnvelope& extent() const { return extent_; }

  /// Nothing for a line that has no usable pose.
  std::optional<LineOutline> outline(std::size_t line) const;

  /// Warns of such lines.
  void report_unplaced(std::size_t lines) const;

  /// Refuses labels that miss the image, saying where both lie.
  [[noreturn]] void refuse_apart(const std::string& cause, const std::string& where) const;

 private:
  void follow_track();

  const LabelJob& job_;
  hal::CubeHeader header_;
  OGRSpatialReference system_;
  hal::Affine plane_to_map_;
  OGREnvelope extent_;
  std::optional<FlightPath> path_;
  std::optional<Zone> zone_;
  std::optional<Projection> projection_;
};

}  // namespace swathe::ground
