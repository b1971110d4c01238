#pragma once

#include <filesystem>
#include <optional>

#include <gdal.h>
#include <ogr_spatialref.h>

#include "hal/line/place.hpp"

// Between Swathe's places and GDAL's. The ENVI driver must be registered.
namespace swathe::ground {

/// With east or longitude first. Empty for an unknown system.
OGRSpatialReference spatial_reference_of(const hal::CoordinateSystem& system);
hal::CoordinateSystem coordinate_system_of(const OGRSpatialReference& reference);

/// From its transform, or from control points that lie on a regular grid. Where it is placed in any
/// other way, this gives nothing and writes a warning to standard output.
std::optional<hal::Place> place_of(GDALDatasetH dataset);
void set_place(GDALDatasetH dataset, const hal::Place& place);

/// swathe-gdal's side of `locate`. Writes two doubles for each point, which are NaN where it fails.
void locate_points(const std::filesystem::path& header, const std::filesystem::path& output);

}  // namespace swathe::ground
