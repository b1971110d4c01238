#include "ground/converters/gdal/georeference.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <span>

#include <cpl_conv.h>
#include <cpl_vsi.h>

#include "ground/converters/gdal/dataset.hpp"
#include "hal/formats/envi_header.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/formats/map_info.hpp"

namespace swathe::ground {
namespace {

// GDAL's own ENVI driver translates ENVI's names of systems, through a file of one pixel in memory.
constexpr const char* kPixelData = "/vsimem/pixel.img";
constexpr const char* kPixelHeader = "/vsimem/pixel.hdr";
constexpr hal::Affine kPixelGrid{{1, 1, 0, 1, 0, -1}};

void write_to_memory(const char* name, const std::string& bytes) {
  VSILFILE* file = VSIFOpenL(name, "wb");
  VSIFWriteL(bytes.data(), 1, bytes.size(), file);
  VSIFCloseL(file);
}

OGRSpatialReference copy_of_reference(OGRSpatialReferenceH handle) {
  return handle == nullptr ? OGRSpatialReference() : *OGRSpatialReference::FromHandle(handle);
}

OGRSpatialReference as_envi_driver_reads(const hal::CoordinateSystem& system) {
  const hal::Georeference fields = hal::georeference_of({kPixelGrid, system});
  write_to_memory(kPixelData, "00");
  write_to_memory(kPixelHeader,
                  hal::format_envi_header({.lines = 1, .format = {1, 1}, .georeference = fields}));
  const Dataset pixel(GDALOpen(kPixelData, GA_ReadOnly));
  return copy_of_reference(pixel ? GDALGetSpatialRef(pixel.get()) : nullptr);
}

hal::CoordinateSystem as_envi_driver_writes(OGRSpatialReference reference) {
  Dataset pixel(GDALCreate(GDALGetDriverByName("ENVI"), kPixelData, 1, 1, 1, GDT_UInt16, nullptr));
  if (!pixel) return {};
  hal::Affine grid = kPixelGrid;
  GDALSetGeoTransform(pixel.get(), grid.terms.data());
  GDALSetSpatialRef(pixel.get(), OGRSpatialReference::ToHandle(&reference));
  pixel.reset();
  vsi_l_offset size = 0;
  const auto* text = reinterpret_cast<const char*>(VSIGetMemFileBuffer(kPixelHeader, &size, FALSE));
  const auto place = hal::place_of(hal::parse_envi_header({text, size}).header.georeference);
  return place ? place->system : hal::CoordinateSystem{};
}

/// Empty if the format cannot hold the system.
std::string wkt_in(const char* format_option, const OGRSpatialReference& reference) {
  const std::array<const char*, 3> options{format_option, "MULTILINE=NO", nullptr};
  char* text = nullptr;
  const bool done = reference.exportToWkt(&text, options.data()) == OGRERR_NONE;
  const std::string wkt = done ? text : "";
  CPLFree(text);
  return wkt;
}

/// IsSame alone overlooks a shift of the datum that only one of them has.
bool means_the_same(const hal::CoordinateSystem& system, const OGRSpatialReference& reference) {
  const auto shift_of = [](const OGRSpatialReference& owner) {
    std::array<double, 7> terms{};
    owner.GetTOWGS84(terms.data(), int(terms.size()));
    return terms;
  };
  const std::array<const char*, 2> options{"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES", nullptr};
  const OGRSpatialReference read = spatial_reference_of(system);
  return read.IsSame(&reference, options.data()) != 0 && shift_of(read) == shift_of(reference);
}

std::optional<hal::Affine> grid_through(std::span<const GDAL_GCP> points) {
  constexpr double kMostErrorPixels = 0.01;
  hal::Affine grid;
  if (points.size() < 3 ||
      GDALGCPsToGeoTransform(int(points.size()), points.data(), grid.terms.data(), TRUE) == 0 ||
      !grid.is_invertible()) {
    return std::nullopt;
  }
  const auto fits = [inverse = grid.inverse()](const GDAL_GCP& point) {
    const hal::Point pixel = inverse({point.dfGCPX, point.dfGCPY});
    return std::hypot(pixel.x - point.dfGCPPixel, pixel.y - point.dfGCPLine) <= kMostErrorPixels;
  };
  return std::ranges::all_of(points, fits) ? std::optional(grid) : std::nullopt;
}

}  // namespace

OGRSpatialReference spatial_reference_of(const hal::CoordinateSystem& system) {
  OGRSpatialReference reference;
  if (!hal::is_envi_wkt(system.wkt)) {
    reference.importFromWkt(system.wkt.c_str());
  } else if (system.is_known()) {
    reference = as_envi_driver_reads(system);
    // That is the driver's answer to a name that it does not know.
    if (system.wkt.empty() && reference.IsLocal() != 0) reference.Clear();
  }
  reference.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return reference;
}

// The forms are tried from the one that most programs read to the one that holds any system.
hal::CoordinateSystem coordinate_system_of(const OGRSpatialReference& reference) {
  if (reference.IsEmpty()) return {};
  OGRSpatialReference flat = reference;
  if (flat.IsCompound() != 0) flat.StripVertical();
  hal::CoordinateSystem esri = as_envi_driver_writes(flat);
  if (means_the_same(esri, flat)) return esri;
  const std::string name = esri.projection.substr(0, esri.projection.find(','));
  hal::CoordinateSystem ogc{wkt_in("FORMAT=WKT1", flat), name};
  if (!ogc.wkt.empty() && means_the_same(ogc, flat)) return ogc;
  return {wkt_in("FORMAT=WKT2_2018", flat)};
}

std::optional<hal::Place> place_of(GDALDatasetH dataset) {
  hal::Affine grid;
  if (GDALGetGeoTransform(dataset, grid.terms.data()) == CE_None) {
    if (grid.is_invertible())
      return hal::Place{grid, coordinate_system_of(copy_of_reference(GDALGetSpatialRef(dataset)))};
    std::cout << "its transform gives its pixels no area, so the results have no place\n";
    return std::nullopt;
  }
  const std::span points(GDALGetGCPs(dataset), std::size_t(GDALGetGCPCount(dataset)));
  if (const auto fitted = grid_through(points)) {
    return hal::Place{*fitted,
                      coordinate_system_of(copy_of_reference(GDALGetGCPSpatialRef(dataset)))};
  }
  const char* means = points.empty() ? nullptr : "ground control points";
  if (GDALGetMetadata(dataset, "RPC") != nullptr) means = "RPCs";
  if (GDALGetMetadata(dataset, "GEOLOCATION") != nullptr) means = "arrays of coordinates";
  if (means != nullptr) {
    std::cout << "it is placed by " << means
              << " and not on a grid, so the results have no place; run gdalwarp on it first\n";
  }
  return std::nullopt;
}

void set_place(GDALDatasetH dataset, const hal::Place& place) {
  hal::Affine grid = place.transform;
  GDALSetGeoTransform(dataset, grid.terms.data());
  OGRSpatialReference reference = spatial_reference_of(place.system);
  if (!reference.IsEmpty()) GDALSetSpatialRef(dataset, OGRSpatialReference::ToHandle(&reference));
}

bool set_georeference(GDALDatasetH dataset, const hal::Georeference& georeference) {
  const auto place = hal::place_of(georeference);
  if (place) set_place(dataset, *place);
  return place.has_value();
}

hal::Georeference georeference_of(GDALDatasetH dataset) {
  const auto place = place_of(dataset);
  return place ? hal::georeference_of(*place) : hal::Georeference{};
}

}  // namespace swathe::ground
