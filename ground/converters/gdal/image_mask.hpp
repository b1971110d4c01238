#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include <gdal.h>

namespace swathe::ground {

/// Which of an image's pixels are empty, by its alpha bands, by its mask inside or beside the file,
/// or by no-data values that differ between its bands.
class ImageMask {
 public:
  ImageMask(GDALDatasetH dataset, std::filesystem::path file);

  /// All but the alpha bands, from 1.
  const std::vector<int>& data_bands() const { return data_bands_; }
  /// False if the first band's no-data value says all that there is to say.
  bool is_needed() const { return !masks_.empty(); }

  /// A value for each pixel of these lines, which is 0 for an empty one.
  std::vector<std::uint8_t> read(int first_line, int lines) const;

 private:
  std::filesystem::path file_;
  std::vector<int> data_bands_;
  std::vector<GDALRasterBandH> masks_;
};

}  // namespace swathe::ground
