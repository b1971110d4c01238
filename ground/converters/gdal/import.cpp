#include "ground/converters/gdal/import.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <iostream>
#include <limits>

#include <cpl_conv.h>
#include <gdal_frmts.h>

#include "ground/converters/gdal/dataset.hpp"
#include "ground/converters/gdal/image_bands.hpp"
#include "ground/converters/gdal/image_classes.hpp"
#include "ground/converters/gdal/image_mask.hpp"
#include "ground/formats/converter.hpp"
#include "hal/formats/envi_writer.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using hal::SampleType;

constexpr std::size_t kSlabBytes = std::size_t{256} << 20U;

ReadType type_of(GDALRasterBandH band, const fs::path& file) {
  const GDALDataType stored = GDALGetRasterDataType(band);
  if (stored == GDT_Byte && GDALGetMetadataItem(band, "PIXELTYPE", "IMAGE_STRUCTURE") != nullptr) {
    hal::refuse_file(file, "has signed bytes, which need GDAL 3.7; save it as Int16");
  }
  if (const auto type = read_type_of(stored)) return *type;
  hal::refuse_file(file, std::string("has the type ") + GDALGetDataTypeName(stored) +
                             ", but complex values cannot be used");
}

/// Copies an image's data bands, with the header's no-data value in its masked pixels.
class ImageCopy {
 public:
  ImageCopy(GDALDatasetH dataset, const fs::path& file, const ImageMask& mask,
            std::vector<int> bands)
      : dataset_(dataset), file_(file), mask_(mask), bands_(std::move(bands)) {}

  void write(hal::CubeHeader header, ReadType type, const fs::path& output) {
    const GDALDataType stored = type.gdal_type;
    if (!mask_.is_needed() || GDALDataTypeIsFloating(stored) != 0 ||
        holds(stored, header.no_data)) {
      try_write(header, stored, output, false);
      return;
    }
    // The type's most extreme value marks masked pixels, unless another pixel turns out to have it.
    const bool is_small = sample_bytes(type.type) <= 2;
    const double extreme = GDALDataTypeIsSigned(stored) != 0 ? -0x1p31 : 0x1p32;
    header.no_data = GDALAdjustValueToDataType(stored, extreme, nullptr, nullptr);
    if (try_write(header, stored, output, true)) return;
    header.no_data.reset();
    header.format.type = is_small ? SampleType::float32 : SampleType::float64;
    require_room_for(header, file_, output);
    try_write(header, is_small ? GDT_Float32 : GDT_Float64, output, false);
  }

 private:
  static bool holds(GDALDataType type, std::optional<double> value) {
    return value && std::isfinite(*value) &&
           GDALAdjustValueToDataType(type, *value, nullptr, nullptr) == *value;
  }

  /// With `must_be_unused`, gives up if a pixel that is not masked has the no-data value.
  bool try_write(const hal::CubeHeader& header, GDALDataType type, const fs::path& output,
                 bool must_be_unused) {
    // A row of blocks at a time, so that each is unpacked once.
    int block_samples = 0;
    int block_lines = 0;
    GDALGetBlockSize(GDALGetRasterBand(dataset_, 1), &block_samples, &block_lines);
    const std::size_t line_bytes = header.format.line_bytes();
    const int step = int(std::clamp<std::size_t>(kSlabBytes / line_bytes, 1, block_lines));
    const int lines = int(header.lines);
    const int samples = int(header.format.samples);
    const auto size = GSpacing(sample_bytes(header.format.type));
    std::vector<std::byte> marker(size);
    const double no_data = header.no_data.value_or(std::numeric_limits<double>::quiet_NaN());
    GDALCopyWords(&no_data, GDT_Float64, 0, marker.data(), type, 0, 1);

    hal::EnviWriter writer(output, header);
    std::vector<std::byte> slab;
    for (int line = 0, count = 0; line < lines; line += count) {
      count = std::min(step, lines - line);
      slab.resize(count * line_bytes);
      if (GDALDatasetRasterIOEx(dataset_, GF_Read, 0, line, samples, count, slab.data(), samples,
                                count, type, int(bands_.size()), bands_.data(), size,
                                GSpacing(line_bytes), size * samples, nullptr) != CE_None) {
        hal::refuse_file(file_, std::string("is truncated or damaged: ") + CPLGetLastErrorMsg());
      }
      if (mask_.is_needed() && mark(slab, header.format, mask_.read(line, count), marker) &&
          must_be_unused) {
        return false;
      }
      writer.write(slab);
    }
    writer.commit();
    return true;
  }

  /// Puts `marker` in the masked pixels, and tells whether any other pixel has it.
  static bool mark(std::span<std::byte> lines, const hal::LineFormat& format,
                   const std::vector<std::uint8_t>& shown, const std::vector<std::byte>& marker) {
    bool is_used = false;
    std::byte* value = lines.data();
    for (std::size_t row = 0; row < shown.size() / format.samples * format.bands; ++row) {
      const std::size_t first_pixel = row / format.bands * format.samples;
      for (std::size_t sample = 0; sample < format.samples; ++sample, value += marker.size()) {
        if (shown[first_pixel + sample] == 0) {
          std::memcpy(value, marker.data(), marker.size());
        } else if (std::memcmp(value, marker.data(), marker.size()) == 0) {
          is_used = true;
        }
      }
    }
    return is_used;
  }

  GDALDatasetH dataset_;
  const fs::path& file_;
  const ImageMask& mask_;
  std::vector<int> bands_;
};

/// Paint programs save a grey mask as three equal bands.
bool is_grey(GDALDatasetH dataset) {
  const int samples = GDALGetRasterXSize(dataset);
  std::vector<float> rgb(std::size_t{3} * samples);
  for (int line = 0; line < GDALGetRasterYSize(dataset); ++line) {
    if (GDALDatasetRasterIO(dataset, GF_Read, 0, line, samples, 1, rgb.data(), samples, 1,
                            GDT_Float32, 3, nullptr, 0, 0, 0) != CE_None ||
        !std::equal(rgb.begin() + samples, rgb.end(), rgb.begin())) {
      return false;
    }
  }
  return true;
}

}  // namespace

// By name, since which types GDAL knows depends on its version.
std::optional<ReadType> read_type_of(GDALDataType stored) {
  constexpr auto kTypes =
      std::to_array<std::pair<std::string_view, SampleType>>({{"Byte", SampleType::uint8},
                                                              {"UInt8", SampleType::uint8},
                                                              {"Int16", SampleType::int16},
                                                              {"UInt16", SampleType::uint16},
                                                              {"Int32", SampleType::int32},
                                                              {"UInt32", SampleType::uint32},
                                                              {"Int64", SampleType::int64},
                                                              {"UInt64", SampleType::uint64},
                                                              {"Float32", SampleType::float32},
                                                              {"Float64", SampleType::float64}});
  if (stored == GDT_Unknown) return std::nullopt;
  const std::string name = GDALGetDataTypeName(stored);
  if (name == "Int8") return ReadType{SampleType::int16, GDT_Int16};
  if (name == "Float16") return ReadType{SampleType::float32, GDT_Float32};
  for (const auto& [known, type] : kTypes) {
    if (name == known) return ReadType{type, stored};
  }
  return std::nullopt;
}

void import_image(const fs::path& file, const fs::path& output, bool wants_map) {
  GDALRegister_PNG();
  const std::array<const char*, 3> drivers{"GTiff", "PNG", nullptr};
  const Dataset dataset(
      GDALOpenEx(local_name(file).c_str(), GDAL_OF_RASTER, drivers.data(), nullptr, nullptr));
  if (!dataset || GDALGetRasterCount(dataset.get()) == 0) {
    hal::refuse_file(file, std::string("is not a whole TIFF or PNG file. ") + CPLGetLastErrorMsg());
  }
  GDALRasterBandH first = GDALGetRasterBand(dataset.get(), 1);
  const ReadType type = type_of(first, file);
  hal::CubeHeader header{.lines = std::size_t(GDALGetRasterYSize(dataset.get())),
                         .format = {std::size_t(GDALGetRasterXSize(dataset.get())),
                                    std::size_t(GDALGetRasterCount(dataset.get())), type.type},
                         .georeference = georeference_of(dataset.get())};
  require_room_for(header, file, output);

  const ImageMask mask(dataset.get(), file);
  std::vector<int> bands = mask.data_bands();
  if (wants_map && bands.size() == 3 && GDALGetRasterColorInterpretation(first) == GCI_RedBand) {
    if (!is_grey(dataset.get())) {
      hal::refuse_file(file,
                       "is a picture in colours, which do not say their classes' numbers; save it "
                       "with a palette, or as grey levels");
    }
    bands = {1};
  }
  header.format.bands = bands.size();
  int has_no_data = 0;
  const double no_data = GDALGetRasterNoDataValue(first, &has_no_data);
  if (has_no_data != 0) header.no_data = no_data;
  if (bands.size() == 1) header.classes = classes_of_band(first);
  describe_image_bands(dataset.get(), bands, file, header);
  if (GDALGetMetadataItem(dataset.get(), "SUBDATASET_2_NAME", "SUBDATASETS") != nullptr) {
    std::cout << "it has several pages, and only the first is read\n";
  }
  ImageCopy(dataset.get(), file, mask, bands).write(header, type, output);
}

}  // namespace swathe::ground
