#include "ground/converters/gdal/underlay.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include <cpl_string.h>
#include <gdal_frmts.h>
#include <gdal_utils.h>

#include "ground/converters/gdal/dataset.hpp"
#include "ground/converters/gdal/georeference.hpp"
#include "ground/converters/gdal/reprojection.hpp"
#include "ground/maps/picture.hpp"
#include "ground/web/mercator.hpp"
#include "ground/web/underlay.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

/// A GeoTIFF as red, green, blue and alpha, small enough for a tablet's browser to hold.
class ReducedImage {
 public:
  ReducedImage(GDALDatasetH source, std::filesystem::path name)
      : source_(source), name_(std::move(name)) {
    const int columns = GDALGetRasterXSize(source);
    const int rows = GDALGetRasterYSize(source);
    const double step = std::max(std::max(columns, rows) / kMostSide, 1.0);
    columns_ = std::max(int(columns / step), 1);
    rows_ = std::max(int(rows / step), 1);
    to_source_ = {{0, double(columns) / columns_, 0, 0, 0, double(rows) / rows_}};
  }

  Dataset placed_at(hal::Place place) const {
    Dataset image(
        GDALCreate(GDALGetDriverByName("MEM"), "", columns_, rows_, 4, GDT_Byte, nullptr));
    require_read(image != nullptr);
    place.transform = place.transform * to_source_;
    set_place(image.get(), place);
    // A pixel is clear only where no channel has data: pure red has none of green.
    Levels alpha(std::size_t(columns_) * rows_);
    for (int channel = 0; channel < 3; ++channel)
      write(image.get(), channel, levels_of(channel, alpha));
    write(image.get(), 3, std::move(alpha));
    return image;
  }

 private:
  using Levels = std::vector<std::uint8_t>;
  static constexpr double kMostSide = 4096;

  void require_read(bool done) const {
    if (!done) hal::refuse_file(name_, std::string("cannot be read: ") + CPLGetLastErrorMsg());
  }

  template <class Value>
  std::vector<Value> read(GDALRasterBandH band, GDALDataType type) const {
    std::vector<Value> values(std::size_t(columns_) * rows_);
    require_read(GDALRasterIO(band, GF_Read, 0, 0, GDALGetRasterXSize(source_),
                              GDALGetRasterYSize(source_), values.data(), columns_, rows_, type, 0,
                              0) == CE_None);
    return values;
  }

  void write(GDALDatasetH image, int channel, Levels levels) const {
    GDALRasterBandH band = GDALGetRasterBand(image, channel + 1);
    GDALSetRasterColorInterpretation(band, GDALColorInterp(GCI_RedBand + channel));
    require_read(GDALRasterIO(band, GF_Write, 0, 0, columns_, rows_, levels.data(), columns_, rows_,
                              GDT_Byte, 0, 0) == CE_None);
  }

  /// The band that says it has this colour, or else one of the first three, or the only one.
  GDALRasterBandH band_of(int channel) const {
    const int bands = GDALGetRasterCount(source_);
    for (int i = 1; i <= bands; ++i) {
      GDALRasterBandH band = GDALGetRasterBand(source_, i);
      if (GDALGetRasterColorInterpretation(band) == GCI_RedBand + channel) return band;
    }
    return GDALGetRasterBand(source_, bands >= 3 ? channel + 1 : 1);
  }

  /// Also makes `alpha` opaque where the channel has data.
  Levels levels_of(int channel, Levels& alpha) const {
    constexpr std::size_t kStretchStride = 7;
    GDALRasterBandH band = band_of(channel);
    const std::vector<float> values = read<float>(band, GDT_Float32);
    const Levels mask = read<std::uint8_t>(GDALGetMaskBand(band), GDT_Byte);
    std::vector<float> some;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (mask[i] == 0 || !std::isfinite(values[i])) continue;
      alpha[i] = std::max(alpha[i], mask[i]);
      if (i % kStretchStride == 0) some.push_back(values[i]);
    }
    const Scale stretch(std::move(some), {});
    GDALColorTableH palette = GDALGetRasterColorTable(band);
    const bool has_bytes = GDALGetRasterDataType(band) == GDT_Byte;
    Levels levels(values.size());
    std::ranges::transform(values, levels.begin(), [&](float value) -> std::uint8_t {
      if (!std::isfinite(value)) return 0;
      if (palette == nullptr) return has_bytes ? std::uint8_t(value) : stretch.level(value);
      const GDALColorEntry* color = GDALGetColorEntry(palette, int(value));
      return color == nullptr ? 0 : std::array{color->c1, color->c2, color->c3}[channel];
    });
    return levels;
  }

  GDALDatasetH source_;
  std::filesystem::path name_;
  int columns_ = 0;
  int rows_ = 0;
  hal::Affine to_source_;
};

/// `limits` are more of gdalwarp's options.
Dataset in_web_mercator(GDALDatasetH image, const std::filesystem::path& name,
                        const std::string& limits = "") {
  CPLStringList words(CSLTokenizeString(("-of MEM -t_srs EPSG:3857 -dstalpha " + limits).c_str()));
  const std::unique_ptr<GDALWarpAppOptions, decltype(&GDALWarpAppOptionsFree)> options(
      GDALWarpAppOptionsNew(words.List(), nullptr), GDALWarpAppOptionsFree);
  Dataset warped(GDALWarp("", nullptr, 1, &image, options.get(), nullptr));
  if (!warped) {
    hal::refuse_file(name, std::string("cannot be laid on the map, perhaps because it crosses 180 "
                                       "degrees of longitude: ") +
                               CPLGetLastErrorMsg());
  }
  return warped;
}

Underlay::Bounds bounds_in_degrees(GDALDatasetH warped, const std::filesystem::path& name) {
  hal::Affine grid;
  GDALGetGeoTransform(warped, grid.terms.data());
  std::array corners{grid({0, double(GDALGetRasterYSize(warped))}),
                     grid({double(GDALGetRasterXSize(warped)), 0})};
  Reprojection(system_named("EPSG:3857"), system_named("EPSG:4326"), name).apply(corners);
  // By arithmetic, since a side just beyond 180 degrees would come back as the other's.
  const auto longitude_deg = [&](double column) { return grid({column, 0}).x / kMapSideM * 360; };
  return {corners[0].y, longitude_deg(0), corners[1].y, longitude_deg(GDALGetRasterXSize(warped))};
}

/// The page would squeeze an image that goes nearer a pole than its map does.
Dataset within_map(GDALDatasetH image, const std::filesystem::path& name) {
  Dataset whole = in_web_mercator(image, name);
  auto [south, west, north, east] = bounds_in_degrees(whole.get(), name);
  if (south >= -kMostMapLatitudeDeg && north <= kMostMapLatitudeDeg) return whole;
  if (!(south < kMostMapLatitudeDeg && north > -kMostMapLatitudeDeg))
    hal::refuse_file(name, "lies beyond the map, which ends at 85 degrees north and south");
  // That first picture is mostly polar, and so coarse that its sides may be a cell off.
  const double cell_deg = (east - west) / GDALGetRasterXSize(whole.get());
  east = std::min(east + cell_deg, 180.0);
  const std::string side =
      std::to_string(std::max(GDALGetRasterXSize(image), GDALGetRasterYSize(image)));
  std::string limits = "-ts " + side + " " + side + " -te_srs EPSG:4326 -te";
  for (const double degrees :
       {west, std::max(south, -kMostMapLatitudeDeg), east, std::min(north, kMostMapLatitudeDeg)}) {
    limits += " " + hal::format_number(degrees);
  }
  return in_web_mercator(image, name, limits);
}

}  // namespace

void make_underlay(const std::filesystem::path& geotiff, const std::filesystem::path& png,
                   const std::filesystem::path& bounds) {
  const std::array<const char*, 2> drivers{"GTiff", nullptr};
  const Dataset source(GDALOpenEx(std::filesystem::absolute(geotiff).c_str(), GDAL_OF_RASTER,
                                  drivers.data(), nullptr, nullptr));
  if (!source || GDALGetRasterCount(source.get()) == 0)
    hal::refuse_file(geotiff, "is not a GeoTIFF, or is damaged");
  const std::optional<hal::Place> place = place_of(source.get());
  if (!place || !place->system.is_known())
    hal::refuse_file(geotiff, "has no place on a map, or no coordinate system");

  GDALRegister_MEM();
  GDALRegister_PNG();
  const Dataset warped =
      within_map(ReducedImage(source.get(), geotiff).placed_at(*place).get(), geotiff);
  const std::array<const char*, 2> quick{"ZLEVEL=2", nullptr};
  if (!Dataset(GDALCreateCopy(GDALGetDriverByName("PNG"), png.c_str(), warped.get(), FALSE,
                              quick.data(), nullptr, nullptr))) {
    hal::refuse_file(png, std::string("cannot be written: ") + CPLGetLastErrorMsg());
  }
  const Underlay::Bounds degrees = bounds_in_degrees(warped.get(), geotiff);
  hal::OutputFile file(bounds);
  file.write(std::as_bytes(std::span(degrees)));
  file.commit();
}

}  // namespace swathe::ground
