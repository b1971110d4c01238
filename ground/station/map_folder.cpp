#include "ground/station/map_folder.hpp"

#include <algorithm>
#include <span>
#include <system_error>

#include "firmware/wire/fixes.hpp"
#include "ground/geo/geotiff.hpp"
#include "ground/maps/picture.hpp"
#include "ground/station/product_folder.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/storage/growing_file.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using hal::GrowingFile;

constexpr const char* kHeader = "classes.hdr";
constexpr const char* kPicture = "classes.png";
constexpr const char* kGeotiff = "classes.tif";
constexpr const char* kTrackData = "track.img";
constexpr const char* kTrackHeader = "track.hdr";

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

/// A second name for `source` where the file system allows it, and otherwise a copy.
void mirror(const fs::path& source, const fs::path& target) {
  if (same_file(source, target)) return;
  const fs::path draft = target.parent_path() / ".classes.draft";
  fs::remove(draft);
  std::error_code no_links;
  fs::create_hard_link(source, draft, no_links);
  if (no_links) fs::copy_file(source, draft);
  fs::rename(draft, target);
}

void mirror_raster(const fs::path& from, const fs::path& to, std::string_view name) {
  const auto file = [name](const char* extension) { return std::string(name) + extension; };
  if (!fs::exists(from / file(".hdr"))) return;
  // The header must never describe another flight's values.
  if (!same_file(from / file(".img"), to / file(".img"))) fs::remove(to / file(".hdr"));
  for (const char* extension : {".img", ".png", ".hdr"}) {
    if (fs::exists(from / file(extension))) mirror(from / file(extension), to / file(extension));
  }
}

}  // namespace

fs::path flight_folder(const fs::path& station, std::uint64_t flight) {
  return station / "flights" / firmware::flight_name(flight);
}

void MapFolder::draw(const Raster& raster) const {
  GrowingFile(folder_ / raster.layer.file_name())
      .write(raster.first_line * raster.samples * raster.layer.pixel_bytes,
             std::as_bytes(std::span(raster.bytes)));
}

void MapFolder::draw_track(const firmware::ClassTile& tile,
                           const hal::Processing& processing) const {
  if (std::ranges::none_of(tile.fixes, [](const auto& fix) { return fix.pose.has_value(); }))
    return;
  std::vector<hal::TrackRecord> records(tile.lines);
  for (const auto& [line, time, pose] : firmware::fix_each_line(tile)) {
    const double unix_time_s = std::chrono::duration<double>(time.time_since_epoch()).count();
    records[line] = hal::to_record(hal::TrackPoint{true, unix_time_s, pose, processing});
  }
  GrowingFile(folder_ / kTrackData)
      .write(tile.first_line * sizeof(hal::TrackRecord), std::as_bytes(std::span(records)));
}

void MapFolder::publish(std::size_t lines, std::size_t samples,
                        const firmware::Manifest& manifest) const {
  std::vector<hal::ClassEntry> legend;
  for (const auto& [name, rgb] : manifest.legend) legend.push_back({name, rgb});
  const hal::CubeHeader header = hal::classification_header(
      lines, samples, std::move(legend),
      {manifest.map_info, manifest.coordinate_system, manifest.projection_info});

  for (const Layer& layer : kLayers) {
    if (layer.name != kClasses.name && !fs::exists(folder_ / layer.file_name())) continue;
    const GrowingFile file(folder_ / layer.file_name());
    file.resize(lines * samples * layer.pixel_bytes);
    file.sync();
  }
  hal::write_file(folder_ / kHeader, hal::format_envi_header(header));
  draw_labels(folder_ / kHeader, folder_ / kPicture);
  ProductFolder(folder_).publish(header);
  if (!fs::exists(folder_ / kTrackData)) return;
  GrowingFile(folder_ / kTrackData).sync_at_size(lines * sizeof(hal::TrackRecord));
  hal::write_file(folder_ / kTrackHeader, hal::format_track_header(lines, manifest.geometry));
}

void MapFolder::project(const firmware::Manifest& manifest, const hal::Warn& warn) const {
  if (manifest.geometry.field_of_view_deg <= 0 || !fs::exists(folder_ / kTrackHeader)) return;
  try {
    write_geotiff(
        {.map = folder_ / kHeader, .track = folder_ / kTrackHeader, .output = folder_ / kGeotiff},
        warn);
  } catch (const std::exception& failure) {
    warn(std::string("there is no GeoTIFF: ") + failure.what());
  }
}

void MapFolder::show_in(const fs::path& folder) const {
  // Only what an earlier flight left is removed, and a track marks that.
  const bool had_track = fs::exists(folder / kTrackHeader);
  for (const char* name : {kGeotiff, kTrackData, kTrackHeader}) {
    if (fs::exists(folder_ / name)) {
      mirror(folder_ / name, folder / name);
    } else if (had_track) {
      fs::remove(folder / name);
    }
  }
  ProductFolder(folder).remove_all_but(ProductFolder(folder_));
  mirror_raster(folder_, folder, kClasses.name);
  for (const std::string_view name : ProductFolder::kRasters) mirror_raster(folder_, folder, name);
  const std::string_view alerts = ProductFolder::kAlerts;
  if (fs::exists(folder_ / alerts)) mirror(folder_ / alerts, folder / alerts);
}

}  // namespace swathe::ground
