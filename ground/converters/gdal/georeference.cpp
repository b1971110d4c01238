// GDAL's own ENVI driver translates, through a file of one pixel in memory.

#include <array>

#include <cpl_vsi.h>

#include "ground/converters/gdal/dataset.hpp"
#include "hal/formats/envi_header.hpp"
#include "hal/formats/envi_writer.hpp"

namespace swathe::ground {
namespace {

constexpr const char* kData = "/vsimem/pixel.img";
constexpr const char* kHeader = "/vsimem/pixel.hdr";

bool copy_place(GDALDatasetH from, GDALDatasetH to) {
  std::array<double, 6> transform{};
  if (from == nullptr || GDALGetGeoTransform(from, transform.data()) != CE_None) return false;
  GDALSetGeoTransform(to, transform.data());
  GDALSetProjection(to, GDALGetProjectionRef(from));
  return true;
}

void write_to_memory(const char* name, const std::string& bytes) {
  VSILFILE* file = VSIFOpenL(name, "wb");
  VSIFWriteL(bytes.data(), 1, bytes.size(), file);
  VSIFCloseL(file);
}

}  // namespace

bool set_georeference(GDALDatasetH dataset, const hal::Georeference& georeference) {
  write_to_memory(kData, "00");
  write_to_memory(kHeader, hal::format_envi_header(
                               {.lines = 1, .format = {1, 1}, .georeference = georeference}));
  return copy_place(Dataset(GDALOpen(kData, GA_ReadOnly)).get(), dataset);
}

hal::Georeference georeference_of(GDALDatasetH dataset) {
  Dataset pixel(GDALCreate(GDALGetDriverByName("ENVI"), kData, 1, 1, 1, GDT_UInt16, nullptr));
  if (!copy_place(dataset, pixel.get())) return {};
  pixel.reset();
  vsi_l_offset size = 0;
  const auto* text = reinterpret_cast<const char*>(VSIGetMemFileBuffer(kHeader, &size, FALSE));
  return hal::parse_envi_header({text, size}).header.georeference;
}

}  // namespace swathe::ground
