#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hal/formats/csv.hpp"
#include "hal/formats/cube_header.hpp"

namespace swathe::ground {

/// Writes a table of line, sample and class, or ENVI's text of regions of interest, as an ENVI
/// label map of the size of `image`, or just large enough if that is empty. Gives its warnings.
std::vector<std::string> convert_label_table(const std::filesystem::path& table,
                                             const hal::CubeHeader& image,
                                             const std::filesystem::path& output,
                                             std::string_view class_field = {});

/// Whether a table has headings for lines and samples, and its first row is a pixel of `image`.
bool begins_with_pixel_of(const std::filesystem::path& table, const hal::CubeHeader& image,
                          std::string_view class_field);

/// A table of points on the map.
struct CoordinateTable {
  enum class Axes { longitude_latitude, easting_northing, x_y };
  enum Column { kX, kY, kClass };

  Axes axes;
  hal::CsvReader rows;
};

/// Nothing if the table has no headings for coordinates. Of several pairs it takes longitude and
/// latitude, unless the user has named a coordinate system.
std::optional<CoordinateTable> open_coordinate_table(const std::filesystem::path& table,
                                                     std::string_view class_field,
                                                     bool system_is_named);

}  // namespace swathe::ground
