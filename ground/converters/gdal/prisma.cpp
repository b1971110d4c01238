#include "ground/converters/gdal/prisma.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>

#include "ground/converters/arrays/band_lists.hpp"
#include "ground/converters/gdal/georeference.hpp"

namespace swathe::ground {
namespace {

/// Arrays of lines x bands x samples.
bool is_detector_cube(const Array& array) {
  return array.shape.size() == 3 && is_one_of(array.short_name(), "vnir_cube swir_cube");
}

std::string detector_of(const Array& cube) {
  return cube.short_name() == "vnir_cube" ? "Vnir" : "Swir";
}

std::optional<double> number_of(const ArrayFile& file, const std::string& name) {
  const auto numbers = numbers_of(file.attributes, name);
  return numbers.empty() ? std::nullopt : std::optional(as_written(numbers[0]));
}

std::vector<CubePart> wanted_cubes(const ArrayFile& file, const std::string& variable) {
  const std::string ending = variable.starts_with('/') ? variable : "/" + variable;
  std::vector<CubePart> parts;
  for (const Array& array : file.arrays) {
    if (is_detector_cube(array) && (variable.empty() || ("/" + array.name).ends_with(ending)) &&
        numbers_of(file.attributes, "List_Cw_" + detector_of(array)).size() == array.shape[1]) {
      parts.push_back({array, {.line = 0, .sample = 2, .band = 1}});
    }
  }
  // Level 1 has each cube twice, and the two detectors' pixels coincide only in the swath HCO.
  const auto is_unregistered = [](const CubePart& part) {
    return part.array.name.find("_HRC/") != std::string::npos;
  };
  if (!std::ranges::all_of(parts, is_unregistered)) std::erase_if(parts, is_unregistered);
  return parts;
}

double of_band(const ArrayFile& file, const ArrayCube& cube, const BandSource& source,
               const std::string& list, const std::string& suffix, double absent) {
  const auto values =
      numbers_of(file.attributes, list + detector_of(cube.parts[source.part].array) + suffix);
  return source.band < values.size() ? as_written(values[source.band]) : absent;
}

void add_prisma_band(const ArrayFile& file, ArrayCube& cube, const BandSource& source) {
  constexpr double kHighestCount = 65535;
  hal::CubeHeader& header = cube.header;
  header.wavelengths_nm.push_back(of_band(file, cube, source, "List_Cw_", "", 0));
  header.fwhm_nm.push_back(of_band(file, cube, source, "List_Fwhm_", "", 0));
  header.good_bands.push_back(header.wavelengths_nm.back() > 0 &&
                              of_band(file, cube, source, "List_Cw_", "_Flags", 1) != 0);
  const std::string detector = detector_of(cube.parts[source.part].array);
  const auto least = number_of(file, "L2Scale" + detector + "Min");
  const auto most = number_of(file, "L2Scale" + detector + "Max");
  if (least && most) {
    header.gains.push_back((*most - *least) / kHighestCount);
    header.offsets.push_back(*least);
  } else {
    header.gains.push_back(1 / number_of(file, "ScaleFactor_" + detector).value_or(1));
    header.offsets.push_back(0 - number_of(file, "Offset_" + detector).value_or(0));
  }
}

/// Level 2D lies north up, and gives the centres of its corner pixels.
std::optional<hal::Place> prisma_place(const ArrayFile& file, const hal::CubeHeader& header) {
  const auto corner = [&](const std::string& name) {
    const auto numbers = numbers_of(file.attributes, "Product_" + name);
    return numbers.empty() ? NAN : numbers[0];
  };
  const double west = corner("ULcorner_easting");
  const double north = corner("ULcorner_northing");
  const double width = (corner("LRcorner_easting") - west) / double(header.format.samples - 1);
  const double height = (north - corner("LRcorner_northing")) / double(header.lines - 1);
  const hal::Affine grid{{west - width / 2, width, 0, north + height / 2, 0, -height}};
  const double code = number_of(file, "Epsg_Code").value_or(0);
  OGRSpatialReference system;
  if (!grid.is_invertible() || !(code > 0 && code < 1e6) ||
      system.importFromEPSG(int(code)) != OGRERR_NONE) {
    return std::nullopt;
  }
  return hal::Place{grid, coordinate_system_of(system)};
}

}  // namespace

std::optional<ArrayCube> prisma_cube(const ArrayFile& file, const ArrayRequest& request) {
  if (request.wants_map || !request.axes.empty()) return std::nullopt;
  std::vector<CubePart> parts = wanted_cubes(file, request.variable);
  if (parts.empty()) return std::nullopt;

  ArrayCube cube = cube_of(file.path, std::move(parts));
  if (cube.parts.size() > 1) {
    // Each detector lists its bands from long to short, and gives those that were off as 0 nm.
    const auto centre = [&](const BandSource& s) {
      return of_band(file, cube, s, "List_Cw_", "", 0);
    };
    std::erase_if(cube.bands, [&](const BandSource& source) { return !(centre(source) > 0); });
    std::ranges::stable_sort(cube.bands, {}, centre);
    cube.header.format.bands = cube.bands.size();
  }
  for (const BandSource& source : cube.bands) add_prisma_band(file, cube, source);
  if (std::ranges::count(cube.header.fwhm_nm, 0.0) == std::ssize(cube.bands))
    cube.header.fwhm_nm.clear();
  cube.header.no_data = 0;
  const bool is_mapped = cube.parts[0].array.name.find("_L2D_") != std::string::npos;
  if (const auto place = is_mapped ? prisma_place(file, cube.header) : std::nullopt) {
    cube.header.georeference = hal::georeference_of(*place);
  } else {
    std::cout << "it is not on a map's grid, so the results have no place; level 2D has one\n";
  }
  return cube;
}

}  // namespace swathe::ground
