#include "ground/converters/gdal/image_mask.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <optional>

#include <gdal_pam.h>

#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;

std::vector<float> read_line_of(GDALRasterBandH band, int line, const fs::path& file) {
  const int samples = GDALGetRasterBandXSize(band);
  std::vector<float> values(samples);
  if (GDALRasterIO(band, GF_Read, 0, line, samples, 1, values.data(), samples, 1, GDT_Float32, 0,
                   0) != CE_None) {
    hal::refuse_file(file, std::string("is truncated or damaged: ") + CPLGetLastErrorMsg());
  }
  return values;
}

/// GDAL marks the fourth of four bytes as alpha unless it is told otherwise, so that band is often
/// the near infrared. In a true alpha band, most pixels that show at all are wholly opaque.
bool holds_opacity(GDALRasterBandH band, const fs::path& file) {
  float highest = 0;
  std::size_t opaque = 0;
  std::size_t shown = 0;
  for (int line = 0; line < GDALGetRasterBandYSize(band); ++line) {
    for (const float value : read_line_of(band, line, file)) {
      if (!(value > 0)) continue;
      if (value > highest) opaque = 0;
      highest = std::max(highest, value);
      opaque += value == highest ? 1 : 0;
      ++shown;
    }
  }
  return 2 * opaque > shown;
}

bool is_alpha(GDALRasterBandH band, const fs::path& file) {
  if (GDALGetRasterColorInterpretation(band) != GCI_AlphaBand &&
      hal::lower_case(GDALGetDescription(band)) != "alpha") {
    return false;
  }
  if (holds_opacity(band, file)) return true;
  std::cout << "band " << GDALGetBandNumber(band)
            << " is marked as alpha, but its values are no mask, so it is read as data\n";
  return false;
}

std::optional<double> finite_no_data(GDALRasterBandH band) {
  int is_set = 0;
  const double value = GDALGetRasterNoDataValue(band, &is_set);
  return is_set != 0 && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

/// In looking for a mask, GDAL would open whatever path or address the image gives for overviews.
void forget_overview_file(GDALDatasetH handle) {
  auto* dataset = dynamic_cast<GDALPamDataset*>(GDALDataset::FromHandle(handle));
  if (dataset == nullptr || dataset->GetMetadata("OVERVIEWS") == nullptr) return;
  dataset->SetMetadataItem("OVERVIEW_FILE", nullptr, "OVERVIEWS");
  dataset->SetPamFlags((dataset->GetPamFlags() | GPF_NOSAVE) & ~GPF_DIRTY);
}

}  // namespace

ImageMask::ImageMask(GDALDatasetH dataset, fs::path file) : file_(std::move(file)) {
  forget_overview_file(dataset);
  for (int index = 1; index <= GDALGetRasterCount(dataset); ++index) {
    GDALRasterBandH band = GDALGetRasterBand(dataset, index);
    if (index > 1 && is_alpha(band, file_)) {
      masks_.push_back(band);
      continue;
    }
    data_bands_.push_back(index);
    const int flags = GDALGetMaskFlags(band);
    const bool is_covered = (flags & (GMF_ALL_VALID | GMF_ALPHA)) != 0 ||
                            ((flags & GMF_PER_DATASET) != 0 && index > 1) ||
                            (flags == GMF_NODATA &&
                             finite_no_data(band) == finite_no_data(GDALGetRasterBand(dataset, 1)));
    if (!is_covered) masks_.push_back(GDALGetMaskBand(band));
  }
}

std::vector<std::uint8_t> ImageMask::read(int first_line, int lines) const {
  const std::size_t samples = GDALGetRasterBandXSize(masks_.at(0));
  std::vector<std::uint8_t> shown(lines * samples, 1);
  for (GDALRasterBandH mask : masks_) {
    for (int line = 0; line < lines; ++line) {
      const std::vector<float> values = read_line_of(mask, first_line + line, file_);
      for (std::size_t sample = 0; sample < samples; ++sample) {
        if (!(values.at(sample) > 0)) shown[line * samples + sample] = 0;
      }
    }
  }
  return shown;
}

}  // namespace swathe::ground
