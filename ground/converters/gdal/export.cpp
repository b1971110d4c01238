#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>
#include <stdexcept>

#include <cpl_conv.h>
#include <ogr_spatialref.h>
#include <unistd.h>

#include "ground/converters/gdal/dataset.hpp"
#include "ground/geo/projection.hpp"
#include "ground/maps/labels.hpp"
#include "hal/formats/envi_place.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;

constexpr int kBlockSide = 256;

void require_done(bool done) {
  if (!done) throw std::runtime_error(std::string("GDAL failed: ") + CPLGetLastErrorMsg());
}

/// A flight's floats and confidence, and an analysis's scores. Other programs store labels as
/// floats too, so the type alone does not tell.
bool holds_measurements(const hal::CubeHeader& header) {
  const bool has_floats = header.format.type == hal::SampleType::float32;
  const bool is_product = header.description.starts_with(kProductDescription);
  const bool is_score = has_floats && header.description.ends_with(" score");
  return header.format.bands == 1 && header.classes.empty() &&
         (is_score || (is_product && (has_floats || header.format.type == hal::SampleType::uint8)));
}

/// The values of a map: labels, which have a legend, or floats, where NaN is no data.
class MapValues {
 public:
  explicit MapValues(const hal::CubeFile& file) : reader_(file), values_(header().format.samples) {
    if (holds_measurements(header())) return;
    LabelReader labels(file);
    legend_ = completed(stated_legend(header()), highest_label(labels.count()));
  }

  const hal::CubeHeader& header() const { return reader_.header(); }
  const std::optional<Legend>& legend() const { return legend_; }

  /// No data is NaN for labels too. Lasts until the next call.
  std::span<const float> read_line(std::size_t line) {
    reader_.read_pixels(line, values_);
    if (legend_) std::ranges::replace(values_, float{kernels::kNoData}, NAN);
    return values_;
  }

 private:
  hal::CubeReader reader_;
  std::vector<float> values_;
  std::optional<Legend> legend_;
};

/// A tiled GeoTIFF of a map's values, painted in any order with only the blocks in use in memory.
/// It appears whole or not at all.
template <class Value>
class Canvas {
 public:
  Canvas(fs::path path, std::size_t columns, std::size_t rows, const MapValues& map)
      : path_(std::move(path)),
        draft_(fs::absolute(path_).parent_path() /
               (".swathe-" + std::to_string(getpid()) + ".tif")) {
    const std::array<const char*, 5> options{"TILED=YES", "COMPRESS=DEFLATE", "SPARSE_OK=TRUE",
                                             "BIGTIFF=IF_SAFER", nullptr};
    dataset_.reset(GDALCreate(GDALGetDriverByName("GTiff"), draft_.c_str(), int(columns), int(rows),
                              1, map.legend() ? GDT_UInt16 : GDT_Float32, options.data()));
    require_done(dataset_ != nullptr);
    band_ = GDALGetRasterBand(dataset_.get(), 1);
    GDALSetRasterNoDataValue(band_, map.legend() ? double{kernels::kNoData} : std::nan(""));
    if (map.legend()) describe(*map.legend());
    const auto& fields = map.header().other_fields;
    if (fields.contains(kUnitField)) GDALSetRasterUnitType(band_, fields.at(kUnitField).c_str());
  }
  ~Canvas() {
    dataset_.reset();
    std::error_code ignored;
    fs::remove(draft_, ignored);
  }
  Canvas(const Canvas&) = delete;
  Canvas& operator=(const Canvas&) = delete;

  GDALDatasetH dataset() const { return dataset_.get(); }

  /// NaN leaves the cell as it is.
  void paint(std::size_t column, std::size_t row, float value) {
    if (std::isnan(value)) return;
    const Corner corner{int(column / kBlockSide), int(row / kBlockSide)};
    if (current_ == nullptr || corner != current_corner_)
      current_ = &block_at(current_corner_ = corner);
    (*current_)[row % kBlockSide * kBlockSide + column % kBlockSide] = static_cast<Value>(value);
  }

  void commit() {
    store_blocks();
    CPLErrorReset();
    dataset_.reset();
    require_done(CPLGetLastErrorType() < CE_Failure);
    // An old sidecar would override the new file's place.
    fs::remove(hal::gdal_sidecar(path_));
    fs::rename(draft_, path_);
  }

 private:
  using Corner = std::pair<int, int>;
  using Block = std::vector<Value>;
  static constexpr std::size_t kMostBlocks = 512;

  void describe(const Legend& legend) {
    const std::unique_ptr<void, decltype(&GDALDestroyColorTable)> colors(
        GDALCreateColorTable(GPI_RGB), GDALDestroyColorTable);
    const auto add = [&](std::size_t label, const std::string& name, const Rgb& rgb) {
      const GDALColorEntry entry{rgb[0], rgb[1], rgb[2], 255};
      GDALSetColorEntry(colors.get(), int(label), &entry);
      GDALSetMetadataItem(band_, ("CLASS_" + std::to_string(label)).c_str(), name.c_str(), nullptr);
    };
    add(kernels::kNoData, "No data", kNoDataColor);
    for (std::size_t i = 0; i < legend.size(); ++i)
      add(i + 1, legend[i].name, legend[i].rgb.value());
    add(kernels::kUnknown, "Unknown", kUnknownColor);
    GDALSetRasterColorTable(band_, colors.get());
  }

  Block& block_at(const Corner& corner) {
    if (const auto held = blocks_.find(corner); held != blocks_.end()) return held->second;
    if (blocks_.size() == kMostBlocks) store_blocks();
    Block& block = blocks_[corner] = Block(std::size_t{kBlockSide} * kBlockSide);
    require_done(GDALReadBlock(band_, corner.first, corner.second, block.data()) == CE_None);
    return block;
  }

  void store_blocks() {
    for (auto& [corner, block] : blocks_) {
      require_done(GDALWriteBlock(band_, corner.first, corner.second, block.data()) == CE_None);
    }
    blocks_.clear();
  }

  fs::path path_;
  fs::path draft_;
  Dataset dataset_;
  GDALRasterBandH band_ = nullptr;
  std::map<Corner, Block> blocks_;
  Corner current_corner_;
  Block* current_ = nullptr;
};

template <class Value>
void copy_map(MapValues& map, const GeotiffJob& job) {
  Canvas<Value> canvas(job.output, map.header().format.samples, map.header().lines, map);
  if (!set_georeference(canvas.dataset(), map.header().georeference)) {
    hal::refuse_file(job.map, "has map info that cannot be understood");
  }
  for (std::size_t line = 0; line < map.header().lines; ++line) {
    const std::span<const float> values = map.read_line(line);
    for (std::size_t sample = 0; sample < values.size(); ++sample)
      canvas.paint(sample, line, values[sample]);
  }
  canvas.commit();
}

OGRSpatialReference system_of(int epsg_code) {
  OGRSpatialReference system;
  require_done(system.importFromEPSG(epsg_code) == OGRERR_NONE);
  system.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return system;
}

template <class Value>
void project_map(MapValues& map, const GeotiffJob& job) {
  const FlightPath path(job, map.header());
  const OGRSpatialReference globe = system_of(4326);
  OGRSpatialReference zone = system_of(utm_epsg_code(path.middle()));
  const std::unique_ptr<OGRCoordinateTransformation> transform(
      OGRCreateCoordinateTransformation(&globe, &zone));
  require_done(transform != nullptr);
  const Projection projection(path, job.pixel_m, [&](double latitude_deg, double longitude_deg) {
    MapPoint point{longitude_deg, latitude_deg};
    return transform->Transform(1, &point.x, &point.y) != 0 ? point : MapPoint{NAN, NAN};
  });

  const Grid& grid = projection.grid();
  Canvas<Value> canvas(job.output, grid.columns, grid.rows, map);
  std::array<double, 6> place{grid.corner.x, grid.pixel_m, 0, grid.corner.y, 0, -grid.pixel_m};
  GDALSetGeoTransform(canvas.dataset(), place.data());
  GDALSetSpatialRef(canvas.dataset(), OGRSpatialReference::ToHandle(&zone));
  std::size_t left_out = 0;
  for (std::size_t line = 0; line < map.header().lines; ++line) {
    const std::span<const float> values = map.read_line(line);
    if (std::ranges::all_of(values, [](float value) { return std::isnan(value); })) continue;
    const bool drawn =
        projection.draw(line, [&](std::size_t column, std::size_t row, std::size_t sample) {
          canvas.paint(column, row, values[sample]);
        });
    if (!drawn) ++left_out;
  }
  canvas.commit();
  if (left_out == 0) return;
  std::cout << "the GeoTIFF lacks " << left_out
            << " lines, whose pose is missing or stale, jumps, or does not look at the ground\n";
}

}  // namespace

void export_geotiff(const GeotiffJob& job) {
  CPLSetConfigOption("GDAL_PAM_ENABLED", "NO");
  MapValues map(hal::inspect_cube(job.map));
  if (job.track.empty())
    return map.legend() ? copy_map<Label>(map, job) : copy_map<float>(map, job);
  return map.legend() ? project_map<Label>(map, job) : project_map<float>(map, job);
}

}  // namespace swathe::ground
