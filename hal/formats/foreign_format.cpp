#include "hal/formats/foreign_format.hpp"

#include <algorithm>
#include <array>

#include "hal/formats/cube_file.hpp"
#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;  ///< Empty for a format that only its extension tells.
  std::string_view extensions;
  ForeignFormat format;
};

constexpr ForeignFormat for_ground(ForeignFormat::Kind kind, std::string_view name) {
  return {kind, name, "make an ENVI copy of it with swathe convert"};
}

constexpr ForeignFormat unreadable(std::string_view name, std::string_view advice) {
  return {ForeignFormat::Kind::unreadable, name, advice};
}

constexpr ForeignFormat other_raster(std::string_view name) {
  return unreadable(name, "make a GeoTIFF of it with gdal_translate");
}

constexpr ForeignFormat shapes(std::string_view name) {
  return unreadable(name, "give it as labels, or make a map of it with swathe convert --like CUBE");
}

constexpr ForeignFormat other_shapes(std::string_view name) {
  return unreadable(name, "make GeoJSON of it with ogr2ogr, and give that as labels");
}

constexpr ForeignFormat archive(std::string_view name) {
  return unreadable(name, "unpack it, and name the image inside");
}

constexpr ForeignFormat kTiff = for_ground(ForeignFormat::Kind::tiff, "a TIFF file");
constexpr ForeignFormat kNetcdf = for_ground(ForeignFormat::Kind::netcdf, "a NetCDF file");
constexpr ForeignFormat kWebPage = unreadable("a web page", "log in and download the file again");
constexpr std::string_view kTiffExtensions = ".tif .tiff .gtif .gtiff .btf";
constexpr std::string_view kSaveAsNumpy = "save the array with numpy.save";

/// Where several begin alike, the most general is first.
constexpr auto kSignatures = std::to_array<Signature>({
    {"II*", kTiffExtensions, kTiff},
    {"II+", kTiffExtensions, kTiff},
    {"MM\0"sv, kTiffExtensions, kTiff},
    {"\x89PNG", ".png", for_ground(ForeignFormat::Kind::png, "a PNG picture")},
    {"MATLAB ", ".mat", for_ground(ForeignFormat::Kind::matlab, "a MATLAB file")},
    {"\x89HDF", ".h5 .hdf5 .he5 .hdf", for_ground(ForeignFormat::Kind::hdf5, "an HDF5 file")},
    {"\x89HDF", ".nc .nc4 .cdf", kNetcdf},
    {"CDF", ".nc .nc3 .cdf", kNetcdf},
    {"", ".ccsds", unreadable("a CCSDS 123 stream", "decode it with swathe decompress")},
    {"PK\3\4", ".zip", archive("a zip archive")},
    {"PK\3\4", ".npz", for_ground(ForeignFormat::Kind::npz, "a NumPy .npz archive")},
    {"", ".tar .tgz .7z .rar .bz2 .xz .zst", archive("an archive")},
    {"\x1F\x8B\x08", ".tgz", archive("a gzip file")},
    {"\x0E\3\x13\1", ".hdf .hdf4 .h4 .he4", other_raster("an HDF4 file")},
    {"\0\0\0\x0CjP"sv, ".jp2 .jpx", other_raster("a JPEG 2000 image")},
    {"\xFF\x4F\xFF\x51", ".j2k .jp2", other_raster("a JPEG 2000 image")},
    {"EHFA_HEADER", ".img", other_raster("an ERDAS Imagine file")},
    {"PCIDSK", ".pix", other_raster("a PCIDSK file")},
    {"NITF", ".ntf .nitf", other_raster("a NITF file")},
    {"<VRTDataset", ".vrt", other_raster("a GDAL virtual raster (VRT)")},
    {"SIMPLE  =", ".fits .fit", other_raster("a FITS file")},
    {"GRIB", ".grb .grib .grb2 .grib2", other_raster("a GRIB file")},
    {"HEAD74", ".lan .gis", other_raster("an ERDAS LAN file")},
    {"", ".asc", other_raster("an ASCII grid")},
    {"", ".ecw .sid", other_raster("an ECW or MrSID image")},
    {"", ".bmp .gif .webp .pgm", other_raster("a BMP, GIF, WebP or PGM picture")},
    {"\xFF\xD8\xFF", ".jpg .jpeg",
     unreadable("a JPEG picture", "JPEG changes values, so save the original as PNG or TIFF")},
    {"", ".geojson .json", shapes("a GeoJSON or JSON file")},
    {"", ".gpkg", shapes("a GeoPackage")},
    {"", ".shp .shz", shapes("a shapefile")},
    {"", ".shx .dbf .prj", unreadable("part of a shapefile", "give the .shp file as labels")},
    {"", ".kml .kmz", other_shapes("a KML file")},
    {"", ".gml .fgb .gpx .dxf", other_shapes("a GML, FlatGeobuf, GPX or DXF file")},
    {"", ".roi",
     unreadable("an ENVI file of regions of interest", "export them as a shapefile or as text")},
    {"", ".xml",
     unreadable("an XML file",
                "name the image that it describes, or export ENVI's regions of interest as a "
                "shapefile")},
    {"", ".xlsx .xls .ods", unreadable("a spreadsheet", "save it as CSV")},
    {"", ".pkl .pickle .pt .pth", unreadable("a Python pickle", kSaveAsNumpy)},
    {"LASF", ".las .laz", unreadable("a LAS point cloud", "give a raster")},
    {"<!DOCTYPE html", ".html .htm", kWebPage},
    {"<!doctype html", ".html .htm", kWebPage},
    {"<html", ".html .htm", kWebPage},
    {"version https://", ".lfs",
     unreadable("a Git LFS pointer", "fetch the file with git lfs pull")},
    {"%PDF", ".pdf", unreadable("a PDF document", "give a raster")},
});

}  // namespace

std::optional<ForeignFormat> foreign_format(const InputFile& file) {
  const std::string start = file.beginning(16);
  const std::string extension = lower_case(file.path().extension().string());
  const auto begins = [&](const Signature& known) { return start.starts_with(known.start); };
  const auto is_named = [&](const Signature& known) {
    return std::ranges::count(split(known.extensions, " "), extension) > 0;
  };
  for (const Signature& known : kSignatures) {
    if (begins(known) && is_named(known)) return known.format;
  }
  if (envi_header_beside(file.path())) return std::nullopt;
  for (const Signature& known : kSignatures) {
    if (!known.start.empty() && begins(known)) return known.format;
  }
  return std::nullopt;
}

}  // namespace swathe::hal
