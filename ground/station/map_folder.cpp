#include "ground/station/map_folder.hpp"

#include <span>
#include <system_error>

#include "ground/maps/picture.hpp"
#include "ground/station/growing_file.hpp"
#include "hal/storage/envi_writer.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;

constexpr const char* kData = "classes.img";
constexpr const char* kHeader = "classes.hdr";
constexpr const char* kPicture = "classes.png";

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

}  // namespace

fs::path flight_folder(const fs::path& station, std::uint64_t flight) {
  return station / "flights" / firmware::flight_name(flight);
}

void MapFolder::draw(const Raster& raster) const {
  GrowingFile(folder_ / raster.layer.file_name())
      .write(raster.first_line * raster.samples * raster.layer.pixel_bytes, std::as_bytes(std::span(raster.bytes)));
}

void MapFolder::publish(std::size_t lines, std::size_t samples,
                        const firmware::Manifest& manifest) const {
  std::vector<hal::ClassEntry> legend;
  for (const auto& [name, rgb] : manifest.legend) legend.push_back({name, rgb});
  const hal::CubeHeader header = hal::classification_header(
      lines, samples, std::move(legend), {manifest.map_info, manifest.coordinate_system});

  for (const Layer& layer : kLayers) {
    if (layer.name != kClasses.name && !fs::exists(folder_ / layer.file_name())) continue;
    const GrowingFile file(folder_ / layer.file_name());
    file.resize(lines * samples * layer.pixel_bytes);
    file.sync();
  }
  hal::write_file(folder_ / kHeader, hal::format_envi_header(header));
  draw_labels(folder_ / kHeader, folder_ / kPicture);
}

void MapFolder::show_in(const fs::path& folder) const {
  // The header must never describe another flight's labels.
  if (!same_file(folder_ / kData, folder / kData)) fs::remove(folder / kHeader);
  for (const char* name : {kData, kPicture, kHeader}) mirror(folder_ / name, folder / name);
}

}  // namespace swathe::ground
