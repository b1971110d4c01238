#include "ground/converters/gdal/mosaic_picture.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include <cpl_string.h>

#include "ground/converters/gdal/canvas.hpp"
#include "ground/converters/gdal/import.hpp"
#include "ground/mosaic/report_map.hpp"

namespace swathe::ground {

std::string mosaic_picture_base64(const MosaicJob& job, const MosaicResult& result) {
  constexpr int kMostPictureSide = 1600;
  const Dataset mosaic(GDALOpen(local_name(job.output).c_str(), GA_ReadOnly));
  require_done(mosaic != nullptr);
  GDALRasterBandH full = GDALGetRasterBand(mosaic.get(), 1);
  GDALRasterBandH band = full;
  for (int level = 0;
       std::max(GDALGetRasterBandXSize(band), GDALGetRasterBandYSize(band)) > kMostPictureSide;
       ++level)
    band = GDALGetOverview(full, level);
  const int width = GDALGetRasterBandXSize(band);
  const int height = GDALGetRasterBandYSize(band);

  const MapColors colors(result);
  const std::filesystem::path file = job.work / "picture.png";
  PngWriter picture(file, height, width);
  std::vector<float> values(width);
  std::vector<Rgb> pixels(width);
  for (int row = 0; row < height; ++row) {
    require_done(GDALRasterIO(band, GF_Read, 0, row, width, 1, values.data(), width, 1, GDT_Float32,
                              0, 0) == CE_None);
    if (result.legend) std::ranges::replace(values, float{kernels::kNoData}, NAN);
    std::ranges::transform(values, pixels.begin(), std::cref(colors));
    picture.write_row(pixels);
  }
  picture.commit();

  const hal::InputFile written(file);
  const std::string png = written.contents(written.size_bytes());
  const std::unique_ptr<char, decltype(&VSIFree)> text(
      CPLBase64Encode(int(png.size()), reinterpret_cast<const GByte*>(png.data())), VSIFree);
  return text.get();
}

}  // namespace swathe::ground
