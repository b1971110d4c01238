#include "ground/station/product_folder.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "firmware/wire/limits.hpp"
#include "ground/geo/geotiff.hpp"
#include "ground/maps/codebook.hpp"
#include "ground/maps/picture.hpp"
#include "ground/station/block_folder.hpp"
#include "ground/station/flight_log.hpp"
#include "ground/station/geojson.hpp"
#include "hal/formats/envi_place.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/storage/growing_file.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using kernels::require;

constexpr std::string_view kCodebookMessage = ".codebook";
/// Has a file for each described product. A raster's holds a tile of it without values.
constexpr std::string_view kRegistry = ".products";

firmware::AnyMessage read_message(const fs::path& path) {
  return firmware::decode_any_message(hal::InputFile(path).contents(firmware::kMostPacketBytes));
}

/// A hole in a file reads as zeros, which is no data in every layer but one of floats.
void fill_gap(const hal::GrowingFile& file, const Layer& layer, std::uint64_t end) {
  constexpr std::uint64_t kPieceBytes = std::uint64_t{1} << 18U;
  if (!layer.has_floats()) return;
  for (std::uint64_t at = file.size_bytes(); at < end; at += kPieceBytes)
    file.write(at, std::vector(std::min(kPieceBytes, end - at), std::byte(layer.no_data_byte())));
}

hal::CubeHeader spectra_of(const firmware::Codebook& codebook) {
  return {.format = {1, codebook.bands},
          .wavelengths_nm = {codebook.wavelengths_nm.begin(), codebook.wavelengths_nm.end()}};
}

void place_window(const fs::path& header, const fs::path& data) {
  std::optional<hal::CubeHeader> window;
  try {
    window = hal::read_envi_header(header).header;
  } catch (const std::invalid_argument&) {
    return;  // The pixels are kept whatever their header says.
  }
  hal::write_gdal_sidecar(data, *window);
}

/// Notes that some parts of a whole have come, and gives whether all have. The file has a byte for
/// each part, which is 1 once it has come.
bool completes(const fs::path& arrivals, std::uint64_t first, std::size_t count,
               std::uint64_t all) {
  const hal::GrowingFile marks(arrivals);
  marks.write(first, std::vector(count, std::byte{1}));
  marks.sync();
  return marks.size_bytes() >= all &&
         hal::InputFile(arrivals).beginning(all).find('\0') == std::string::npos;
}

/// Names of equal length, which sort in the order of the lines.
std::string stream_name(std::uint64_t first_line) {
  constexpr std::size_t kDigits = 10;
  const std::string padded = std::string(kDigits, '0') + std::to_string(first_line);
  return padded.substr(padded.size() - kDigits) + ".ccsds";
}

bool begins_with_ours(const fs::path& path, std::string_view sign) {
  constexpr std::size_t kSignBytes = 256;
  return fs::is_regular_file(path) &&
         hal::InputFile(path).beginning(kSignBytes).find(sign) != std::string::npos;
}

}  // namespace

fs::path ProductFolder::file(std::string_view name, std::string_view extension) const {
  return folder_ / std::string(name).append(extension);
}

std::vector<std::string> ProductFolder::names_of(std::string_view suffix) const {
  std::vector<std::string> names;
  std::error_code none_yet;
  for (const fs::directory_entry& entry : fs::directory_iterator(file(kRegistry), none_yet)) {
    if (entry.path().extension() == suffix) names.push_back(entry.path().stem());
  }
  return names;
}

void ProductFolder::register_name(const std::string& name, std::string_view suffix,
                                  std::string_view contents) const {
  const fs::path entry = file(kRegistry) / name += suffix;
  require(fs::exists(entry) || names_of(suffix).size() < kMostNames, "there is no room for ", name,
          ": a flight may have ", kMostNames, " rasters and ", kMostNames, " names of detections");
  hal::write_file(entry, contents);
}

std::optional<Layer> ProductFolder::layer(std::string_view name) const {
  const auto* built_in = std::ranges::find(kBuiltInLayers, name, &Layer::name);
  if (built_in != kBuiltInLayers.end()) return *built_in;
  if (std::ranges::count(raster_names(), name) == 0) return {};
  const firmware::AnyMessage message = read_message(file(kRegistry) / name += kRasterSuffix);
  const auto* tile = std::get_if<firmware::RasterTile>(&message);
  return tile == nullptr ? std::nullopt : std::optional(layer_of(*tile));
}

/// The first tile fixes a raster's type and width. Its unit and colours are the latest tile's.
void ProductFolder::admit(const LayerLines& lines) const {
  const Layer& offered = lines.layer;
  const std::optional<Layer> known = layer(offered.name);
  require(!known || (known->type == offered.type && known->samples == offered.samples),
          "a tile of ", offered.name, " has another type or width than the tiles before it");
  const fs::path data = file(offered.file_name());
  require(lines.first_line * lines.samples * hal::sample_bytes(offered.type) <=
              (fs::exists(data) ? fs::file_size(data) : 0) + kMostGapBytes,
          "line ", lines.first_line, " of ", offered.name, " would leave a gap of more than ",
          kMostGapBytes, " bytes");
  if (known && known->info == offered.info) return;
  register_name(
      offered.name, kRasterSuffix,
      firmware::encode_any_message(firmware::RasterTile{offered.info, 0, 1, offered.samples}));
}

void ProductFolder::add_lines(const LayerLines& lines) const {
  if (lines.layer.is_described()) admit(lines);
  const hal::GrowingFile data(file(lines.layer.file_name()));
  const std::uint64_t offset =
      lines.first_line * lines.samples * hal::sample_bytes(lines.layer.type);
  fill_gap(data, lines.layer, offset);
  data.write(offset, std::as_bytes(std::span(lines.bytes)));
}

void ProductFolder::set_codebook(const firmware::Codebook& codebook) const {
  hal::write_file(file(kCodebookMessage), firmware::encode_message(codebook));
  if (codebook.spectra.empty()) return;
  const kernels::Matrix<float> spectra = firmware::decode_spectra(codebook.spectra);
  const hal::GrowingFile data(file("preview_codebook", ".img"));
  data.write(0, std::as_bytes(spectra.flat()));
  data.sync();
  write_header("preview_codebook", codebook_header(spectra.rows(), spectra_of(codebook)),
               "line i is the spectrum of code i + 1");
}

bool ProductFolder::has_codebook() const {
  std::error_code unreadable;
  return fs::exists(file(kCodebookMessage), unreadable);
}

std::optional<firmware::Codebook> ProductFolder::codebook() const {
  if (!has_codebook()) return {};
  const firmware::AnyMessage message = read_message(file(kCodebookMessage));
  const auto* found = std::get_if<firmware::Codebook>(&message);
  return found == nullptr ? std::nullopt : std::optional(*found);
}

void ProductFolder::add_region_spectra(std::uint64_t regions_before,
                                       kernels::MatrixView<const float> spectra) const {
  hal::GrowingFile(file("regions_codebook", ".img"))
      .write(regions_before * spectra.cols * sizeof(float), std::as_bytes(spectra.flat()));
}

void ProductFolder::expect_catalogue() const {
  if (!fs::exists(file(kCatalogueTable))) hal::write_file(file(kCatalogueTable), "");
}

void ProductFolder::expect_detections(const std::string& name) const {
  if (std::ranges::count(detection_names(), name) == 0) register_name(name, kDetectionSuffix, "");
}

void ProductFolder::add_pixels(const firmware::PixelPiece& piece,
                               const firmware::DecodedCube& cube) const {
  const ProductFolder windows(folder_ / "pixels");
  const std::string name = std::to_string(piece.request);
  if (fs::exists(windows.file(name, ".hdr"))) return;
  if (!piece.ccsds123.empty())
    hal::write_file(windows.file(name) / stream_name(piece.first_line), piece.ccsds123);
  const hal::GrowingFile data(windows.file(name, ".img"));
  data.write(piece.first_line * cube.format.line_bytes(), cube.bytes);
  data.sync();
  const fs::path header = windows.file("." + name, ".header");
  if (piece.first_line == 0) hal::write_file(header, piece.header);

  const fs::path arrivals = windows.file("." + name, ".lines");
  if (!completes(arrivals, piece.first_line, cube.lines, piece.all_lines)) return;
  place_window(header, windows.file(name, ".img"));
  fs::rename(header, windows.file(name, ".hdr"));
  hal::sync_folder(windows.folder_);
  fs::remove(arrivals);
}

void ProductFolder::add_file(const firmware::FilePiece& piece) const {
  const ProductFolder files(folder_ / "files");
  const std::string name = std::to_string(piece.request);
  const fs::path whole =
      files.file(name, piece.kind == firmware::FilePiece::Kind::model ? ".model" : ".csv");
  if (fs::exists(whole)) return;
  const fs::path draft = files.file("." + name, ".draft");
  const hal::GrowingFile data(draft);
  data.write(piece.index * firmware::FilePiece::kBytes, std::as_bytes(std::span(piece.bytes)));
  data.sync();
  const fs::path arrivals = files.file("." + name, ".pieces");
  if (!completes(arrivals, piece.index, 1, piece.pieces)) return;
  fs::rename(draft, whole);
  hal::sync_folder(files.folder_);
  fs::remove(arrivals);
}

void ProductFolder::write_header(std::string_view name, hal::CubeHeader header,
                                 std::string_view what) const {
  if (!what.empty()) header.description = std::string(kProductDescription).append(what);
  hal::write_gdal_sidecar(file(name, ".img"), header);
  hal::write_file(file(name, ".hdr"), hal::format_envi_header(header));
}

/// The classes, and those others of which anything has come.
std::vector<Layer> ProductFolder::layers() const {
  std::vector<Layer> found;
  for (const Layer& built_in : kBuiltInLayers) {
    if (built_in.name == kClasses.name || fs::exists(file(built_in.file_name())))
      found.push_back(built_in);
  }
  for (const std::string& name : raster_names()) {
    if (const auto raster = layer(name)) found.push_back(*raster);
  }
  return found;
}

std::size_t ProductFolder::stored_lines(const Layer& layer, std::size_t samples) const {
  const fs::path data = file(layer.file_name());
  return fs::exists(data) ? fs::file_size(data) / (samples * hal::sample_bytes(layer.type)) : 0;
}

void ProductFolder::extend(std::size_t lines, std::size_t samples) const {
  for (const Layer& each : layers()) {
    const std::size_t width = each.is_described() ? each.samples : samples;
    const std::size_t line_bytes = width * hal::sample_bytes(each.type);
    const std::size_t stored = stored_lines(each, width);
    // Rather than leave too long a gap, a raster ends with its last tile.
    if (each.is_described() && (lines < stored || lines - stored > kMostGapBytes / line_bytes))
      continue;
    const hal::GrowingFile data(file(each.file_name()));
    fill_gap(data, each, lines * line_bytes);
    data.resize(lines * line_bytes);
  }
}

void ProductFolder::describe(std::size_t lines, std::size_t samples,
                             const firmware::Manifest& manifest) const {
  for (const Layer& each : layers()) {
    const std::size_t width = each.is_described() ? each.samples : samples;
    // A layer that began after the others were extended is shorter than they are.
    const std::size_t stored = stored_lines(each, width);
    if (stored > 0)
      describe_layer(each, each.is_described() ? stored : std::min(lines, stored), width, manifest);
  }
  if (fs::exists(file(kRegions.file_name()))) describe_region_spectra();
  if (fs::exists(file(kCatalogueTable))) write_catalogue_table(folder_, manifest);
  const FlightLog log(folder_);
  const std::optional<hal::Place> place = hal::place_of(georeference_of(manifest));
  for (const std::string& name : detection_names()) {
    write_geojson(log, R"({"product":"detection","name":")" + name + '"', place,
                  file(name, ".geojson"));
  }
  if (fs::exists(file(FlightLog::kAlerts)))
    write_geojson(log, FlightLog::kAlertRecord, place, file(kAlertPoints));
}

Legend ProductFolder::legend_of(const Layer& layer, const firmware::Manifest& manifest) const {
  Legend legend;
  for (const auto& [name, rgb] : layer.info.legend) legend.push_back({name, rgb});
  if (layer.name == kClasses.name) {
    for (const auto& [name, rgb] : manifest.legend) legend.push_back({name, rgb});
  } else if (layer.name == kPreview.name) {
    if (const auto book = codebook(); book && !book->spectra.empty())
      legend = codebook_legend(firmware::decode_spectra(book->spectra), spectra_of(*book));
  }
  return legend;
}

void ProductFolder::describe_layer(const Layer& layer, std::size_t lines, std::size_t samples,
                                   const firmware::Manifest& manifest) const {
  hal::Georeference place = georeference_of(manifest);
  // A raster of another width spans the same line.
  if (manifest.samples != 0 && samples != manifest.samples)
    place = hal::regridded(place, {{0, double(manifest.samples) / double(samples), 0, 0, 0, 1}});
  const bool has_labels = layer.type == hal::SampleType::uint16;
  hal::CubeHeader header{.lines = lines,
                         .format = {samples, 1, layer.type},
                         .no_data = layer.has_floats() ? std::nan("") : 0,
                         .georeference = place};
  if (has_labels)
    header = hal::classification_header(lines, samples, legend_of(layer, manifest), place);
  if (!layer.info.unit.empty()) header.other_fields[kUnitField] = layer.info.unit;
  write_header(layer.name, header, layer.description);
  if (has_labels) {
    draw_labels(file(layer.name, ".hdr"), file(layer.name, ".png"));
  } else if (!layer.info.ramp.empty()) {
    draw_ramp(file(layer.name, ".hdr"), file(layer.name, ".png"), layer.info.ramp);
  }
}

void ProductFolder::describe_region_spectra() const {
  const hal::GrowingFile spectra(file("regions_codebook", ".img"));
  const auto book = codebook();
  const std::size_t regions = book ? spectra.size_bytes() / (book->bands * sizeof(float)) : 0;
  if (!book || regions == 0) return;
  write_header("regions_codebook", codebook_header(regions, spectra_of(*book)),
               "line i is the mean spectrum of region i + 1");
}

void ProductFolder::remove_all_but(const ProductFolder& shown) const {
  for (const Layer& built_in : kBuiltInLayers) {
    for (const std::string& name : {built_in.name, built_in.name + "_codebook"}) {
      if (fs::exists(shown.file(name, ".hdr")) ||
          !begins_with_ours(file(name, ".hdr"), kProductDescription))
        continue;
      for (const char* extension : {".hdr", ".img", ".img.aux.xml", ".png"})
        fs::remove(file(name, extension));
    }
  }
  const fs::path alerts = file(FlightLog::kAlerts);
  if (!fs::exists(shown.file(FlightLog::kAlerts)) &&
      begins_with_ours(alerts, FlightLog::kAlertRecord))
    fs::remove(alerts);
}

}  // namespace swathe::ground
