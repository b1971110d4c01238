#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <ogrsf_frmts.h>

#include "ground/formats/class_list.hpp"
#include "ground/labels/label_job.hpp"
#include "hal/line/place.hpp"

namespace swathe::ground {

using Ring = std::vector<hal::Point>;

/// One polygon with its holes, or a point, which is one ring of one corner.
struct Shape {
  std::vector<Ring> rings;
  std::size_t feature;  ///< Which the parts of a multi-polygon share.

  bool is_point() const { return rings.front().size() == 1; }
};

/// Refuses a file as soon as it has given too many features or corners to keep in memory.
class CornerLimit {
 public:
  explicit CornerLimit(std::string file) : file_(std::move(file)) {}

  void add(std::size_t corners);
  void add(const Shape& shape);

 private:
  std::string file_;
  std::size_t corners_ = 0;
};

/// Adds a geometry's polygons and points. Lines have no area and are left out.
void add_shapes(const OGRGeometry& geometry, std::size_t feature, std::vector<Shape>& shapes);

/// Empty if the layer states none, or has one of a GeoPackage's stand-ins for that.
OGRSpatialReference stated_system(OGRLayer& layer);

/// Many programs mark a shapefile so, whether they write UTF-8 or Windows-1252.
bool claims_latin_1(OGRLayer& layer);
/// As UTF-8. Empty if the field is not set.
std::string field_text(const OGRFeature& feature, int field, bool was_read_as_latin_1);

/// Names of layers or fields, for a message.
std::string listed(const std::vector<std::string>& names);

/// The polygons and points of a file that have a class.
struct Features {
  ClassList classes;
  OGRSpatialReference system = OGRSpatialReference();  ///< Empty if the file states none.
  std::vector<std::size_t> class_indices = {};         ///< Of each feature.
  std::vector<Shape> shapes = {};
};

/// Of a GeoJSON file, a GeoPackage or a shapefile. Both write their warnings to standard output.
Features read_layer(const LabelJob& job);
/// Of a table of coordinates.
Features read_points(const LabelJob& job);

}  // namespace swathe::ground
