#include <algorithm>
#include <array>
#include <iostream>

#include "ground/converters/gdal/dataset.hpp"
#include "ground/formats/converter.hpp"
#include "hal/formats/envi_writer.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using hal::SampleType;

constexpr std::size_t kSlabBytes = std::size_t{256} << 20U;

/// By name, since which types GDAL knows depends on its version.
std::pair<SampleType, GDALDataType> type_of(GDALRasterBandH band, const fs::path& file) {
  constexpr auto kTypes =
      std::to_array<std::pair<std::string_view, SampleType>>({{"Byte", SampleType::uint8},
                                                              {"Int16", SampleType::int16},
                                                              {"UInt16", SampleType::uint16},
                                                              {"Int32", SampleType::int32},
                                                              {"UInt32", SampleType::uint32},
                                                              {"Int64", SampleType::int64},
                                                              {"UInt64", SampleType::uint64},
                                                              {"Float32", SampleType::float32},
                                                              {"Float64", SampleType::float64}});
  const GDALDataType stored = GDALGetRasterDataType(band);
  const std::string name = GDALGetDataTypeName(stored);
  if (name == "Int8") return {SampleType::int16, GDT_Int16};
  if (name == "Float16") return {SampleType::float32, GDT_Float32};
  if (GDALGetMetadataItem(band, "PIXELTYPE", "IMAGE_STRUCTURE") != nullptr) {
    hal::refuse_file(file, "has signed bytes, which need GDAL 3.7; save it as Int16");
  }
  for (const auto& [known, type] : kTypes) {
    if (name == known) return {type, stored};
  }
  hal::refuse_file(file, "has the type " + name + ", but complex values cannot be used");
}

/// Keeps the bands' metadata of this name as an ENVI list, if all have it.
void add_list(GDALDatasetH dataset, const char* key, hal::CubeHeader& header) {
  std::string list;
  for (int band = 1; band <= GDALGetRasterCount(dataset); ++band) {
    const char* item = GDALGetMetadataItem(GDALGetRasterBand(dataset, band), key, nullptr);
    if (item == nullptr) return;
    list.append(list.empty() ? "{" : ", ").append(item);
  }
  header.other_fields[key] = list + "}";
}

void add_bands(GDALDatasetH dataset, hal::CubeHeader& header) {
  for (const char* key : {"wavelength", "fwhm", "bbl"}) add_list(dataset, key, header);
  for (GDALMajorObjectH owner : {dataset, GDALGetRasterBand(dataset, 1)}) {
    const char* units = GDALGetMetadataItem(owner, "wavelength_units", nullptr);
    if (units != nullptr) header.other_fields["wavelength units"] = units;
  }
  bool is_scaled = false;
  for (int index = 1; index <= GDALGetRasterCount(dataset); ++index) {
    GDALRasterBandH band = GDALGetRasterBand(dataset, index);
    header.gains.push_back(GDALGetRasterScale(band, nullptr));
    header.offsets.push_back(GDALGetRasterOffset(band, nullptr));
    is_scaled = is_scaled || header.gains.back() != 1 || header.offsets.back() != 0;
  }
  if (!is_scaled) header.gains = header.offsets = {};
}

/// A GeoTIFF has no place for class names, so they are metadata, or in a file beside it.
void add_classes(GDALRasterBandH band, hal::CubeHeader& header) {
  for (char** name = GDALGetRasterCategoryNames(band); name != nullptr && *name != nullptr;
       ++name) {
    header.classes.push_back({*name});
  }
  for (bool more = header.classes.empty(); more;) {
    const std::string key = "CLASS_" + std::to_string(header.classes.size());
    const char* name = GDALGetMetadataItem(band, key.c_str(), nullptr);
    more = name != nullptr;
    if (more) header.classes.push_back({name});
  }
  GDALColorTableH colors = GDALGetRasterColorTable(band);
  for (std::size_t label = 0; colors != nullptr && label < header.classes.size(); ++label) {
    const GDALColorEntry* color = GDALGetColorEntry(colors, static_cast<int>(label));
    if (color == nullptr) break;
    header.classes[label].rgb = {
        {std::uint8_t(color->c1), std::uint8_t(color->c2), std::uint8_t(color->c3)}};
  }
}

}  // namespace

void import_geotiff(const fs::path& file, const fs::path& output) {
  const std::array<const char*, 2> drivers{"GTiff", nullptr};
  // In this form a name cannot be taken for one of GDAL's virtual files.
  const fs::path name = "/." / fs::absolute(file).relative_path();
  const Dataset dataset(GDALOpenEx(name.c_str(), GDAL_OF_RASTER, drivers.data(), nullptr, nullptr));
  if (!dataset || GDALGetRasterCount(dataset.get()) == 0) {
    hal::refuse_file(file, std::string("is not a whole TIFF file. ") + CPLGetLastErrorMsg());
  }
  GDALRasterBandH first = GDALGetRasterBand(dataset.get(), 1);
  const auto [type, gdal_type] = type_of(first, file);
  const int lines = GDALGetRasterYSize(dataset.get());
  const int samples = GDALGetRasterXSize(dataset.get());
  const int bands = GDALGetRasterCount(dataset.get());
  hal::CubeHeader header{.lines = std::size_t(lines),
                         .format = {std::size_t(samples), std::size_t(bands), type},
                         .georeference = georeference_of(dataset.get())};
  require_room_for(header, file, output);
  int has_no_data = 0;
  const double no_data = GDALGetRasterNoDataValue(first, &has_no_data);
  if (has_no_data != 0) header.no_data = no_data;
  add_bands(dataset.get(), header);
  if (bands == 1) add_classes(first, header);
  if (GDALGetMetadataItem(dataset.get(), "SUBDATASET_2_NAME", "SUBDATASETS") != nullptr) {
    std::cout << "it has several pages, and only the first is read\n";
  }

  // A row of blocks at a time, so that each is unpacked once.
  int block_samples = 0;
  int block_lines = 0;
  GDALGetBlockSize(first, &block_samples, &block_lines);
  const std::size_t line_bytes = header.format.line_bytes();
  const int step = int(std::clamp<std::size_t>(kSlabBytes / line_bytes, 1, block_lines));
  const auto size = GSpacing(sample_bytes(type));
  hal::EnviWriter writer(output, header);
  std::vector<std::byte> slab;
  for (int line = 0, count = 0; line < lines; line += count) {
    count = std::min(step, lines - line);
    slab.resize(count * line_bytes);
    if (GDALDatasetRasterIOEx(dataset.get(), GF_Read, 0, line, samples, count, slab.data(), samples,
                              count, gdal_type, bands, nullptr, size, GSpacing(line_bytes),
                              size * samples, nullptr) != CE_None) {
      hal::refuse_file(file, std::string("is truncated or damaged: ") + CPLGetLastErrorMsg());
    }
    writer.write(slab);
  }
  writer.commit();
}

}  // namespace swathe::ground
