#include "ground/converters/gdal/grid_coordinates.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>

#include "ground/converters/gdal/georeference.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

/// The centres of a regular row of cells.
struct Ticks {
  double first = 0;
  double step = 0;
  std::string units = {};
  std::string name = {};

  bool are_indices() const { return step == 1 && (first == 0 || first == 0.5 || first == 1); }
  bool are_longitudes() const { return name.starts_with("lon") || units.ends_with("_east"); }

  /// How many of the system's units one of theirs is.
  double scale_in(const OGRSpatialReference& system) const {
    if (units != "km" && !units.starts_with("kilomet")) return 1;
    return 1000 / (system.IsEmpty() ? 1 : system.GetLinearUnits());
  }
};

/// The vector that has the axis's name, from the array's group or the nearest one above it.
const Array* coordinates_along(const ArrayFile& file, const Array& array, std::size_t axis) {
  if (array.axis_names.empty() || array.shape[axis] > hal::kMostSamples) return nullptr;
  const Array* nearest = nullptr;
  for (const Array& vector : file.arrays) {
    const std::string group = vector.group();
    if (vector.name == group + array.axis_names[axis] && array.name.starts_with(group) &&
        vector.shape == std::vector{array.shape[axis]}) {
      nearest = &vector;
    }
  }
  return nearest;
}

std::optional<Ticks> regular_ticks(const Array* coordinates) {
  constexpr double kMostErrorCells = 0.01;
  if (coordinates == nullptr) return std::nullopt;
  const std::vector<double> values = coordinates->numbers();
  Ticks ticks{.first = values[0],
              .step = (values.back() - values[0]) / double(values.size() - 1),
              .name = coordinates->short_name()};
  const double rounding = coordinates->type == hal::SampleType::float32 ? 0x1p-22 : 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double error = std::abs(ticks.first + double(i) * ticks.step - values[i]);
    if (!(error < kMostErrorCells * std::abs(ticks.step) + rounding * std::abs(values[i])))
      return std::nullopt;
  }
  if (coordinates->attributes.contains("units"))
    ticks.units = hal::lower_case(coordinates->attributes.at("units").text);
  // A geostationary imager's scan angles, and a swath's times.
  if (contains_one_of(ticks.units, "rad since")) return std::nullopt;
  return ticks;
}

bool has_latitudes(const ArrayFile& file) {
  return std::ranges::any_of(file.arrays, [](const Array& array) {
    return array.size() > 1 && is_one_of(array.short_name(), "lat latitude");
  });
}

}  // namespace

void place_grid(const ArrayFile& file, OGRSpatialReference system, ArrayCube& cube) {
  const CubePart& part = cube.parts.front();
  const bool is_from_gdal = file.attributes.contains("GDAL");
  const Array* down = coordinates_along(file, part.array, part.axes.line);
  const auto x = regular_ticks(coordinates_along(file, part.array, part.axes.sample));
  auto y = regular_ticks(down);
  if (!x || !y || (x->are_indices() && y->are_indices() && !x->are_longitudes())) {
    // GDAL writes the last line first, even of an image with no place.
    cube.is_bottom_up = is_from_gdal && down == nullptr && part.array.name == "Band1";
    if (!system.IsEmpty() || has_latitudes(file)) {
      std::cout << "its pixels are not on a map's grid, so the results have no place; "
                   "orthorectify it first to give them one\n";
    }
    return;
  }
  if (x->are_longitudes() && system.IsGeographic() == 0) {
    system.Clear();
    system.SetWellKnownGeogCS("WGS84");
  }
  cube.is_bottom_up = y->step > 0;
  if (cube.is_bottom_up) {
    y->first += double(part.lines() - 1) * y->step;
    y->step = -y->step;
    if (!is_from_gdal)
      std::cout << "it is stored from south to north, and is read with its last line first\n";
  }
  const double x_scale = x->scale_in(system);
  const double y_scale = y->scale_in(system);
  const hal::Affine grid{{x_scale * (x->first - x->step / 2), x_scale * x->step, 0,
                          y_scale * (y->first - y->step / 2), 0, y_scale * y->step}};
  if (grid.is_invertible())
    cube.header.georeference = hal::georeference_of({grid, coordinate_system_of(system)});
}

}  // namespace swathe::ground
