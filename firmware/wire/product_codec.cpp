#include "firmware/wire/product_codec.hpp"

#include <algorithm>
#include <cmath>

#include "firmware/wire/limits.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware::product_codec {
namespace {

using kernels::require;

void check_bands(const std::vector<float>& values) {
  require(values.size() <= kMostListEntries, "the message has ", values.size(),
          " bands; the limit is ", kMostListEntries);
  require(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }),
          "the message has a band whose value is not finite");
}

void check_finding(const auto& found, std::string_view what) {
  check_flight_size(found.line, 1);
  require(std::isfinite(found.score), what, "'s score is not finite");
  require(!found.place || (std::abs(found.place->latitude_deg) <= 90 &&
                           std::abs(found.place->longitude_deg) <= 360),
          what, "'s place is not on the earth");
}

/// The fields that an alert and a detection share.
void write_finding(const auto& found, auto& proto) {
  if (found.relative_exposure != 1) proto.set_relative_exposure(found.relative_exposure);
  proto.set_line(found.line);
  proto.set_sample(found.sample);
  proto.set_score(found.score);
  proto.set_unix_us(found.time.time_since_epoch().count());
  if (!found.place) return;
  proto.mutable_place()->set_latitude_deg(found.place->latitude_deg);
  proto.mutable_place()->set_longitude_deg(found.place->longitude_deg);
}

std::optional<Alert::Place> read_place(const auto& proto) {
  if (!proto.has_place()) return {};
  return Alert::Place{proto.place().latitude_deg(), proto.place().longitude_deg()};
}

}  // namespace

std::uint32_t packed_rgb(const std::array<std::uint8_t, 3>& rgb) {
  return rgb[0] << 16U | rgb[1] << 8U | rgb[2];
}

std::array<std::uint8_t, 3> unpacked_rgb(std::uint32_t rgb) {
  return {std::uint8_t(rgb >> 16U), std::uint8_t(rgb >> 8U), std::uint8_t(rgb)};
}

void check(const LayerTile& tile) {
  check_extent(tile);
}

void check(const RasterTile& tile) {
  check_raster_info(tile.info);
  require(tile.bin >= 1 && tile.bin <= RasterTile::kMostBin, "the raster is binned by ", tile.bin,
          "; the limit is ", RasterTile::kMostBin);
  check_extent(tile);
}

void check(const Detection& detection) {
  constexpr std::size_t kMostProperties = 64;
  check_product_name(detection.name);
  check_finding(detection, "the detection");
  check_bands(detection.spectrum);
  require(detection.properties.size() <= kMostProperties, "the detection has ",
          detection.properties.size(), " properties; the limit is ", kMostProperties);
}

void check(const Codebook& codebook) {
  check_bands(codebook.wavelengths_nm);
  require(codebook.bands >= 1 && codebook.bands <= kMostListEntries &&
              (codebook.wavelengths_nm.empty() || codebook.wavelengths_nm.size() == codebook.bands),
          "the codebook has ", codebook.bands, " bands and ", codebook.wavelengths_nm.size(),
          " wavelengths");
}

void check(const Alert& alert) {
  check_finding(alert, "the alert");
  check_bands(alert.spectrum);
}

void check(const PixelPiece& piece) {
  check_flight_size(piece.all_lines, 1);
  require(piece.first_line < piece.all_lines, "the piece begins at line ", piece.first_line,
          " of a window that has ", piece.all_lines);
  require(piece.missing_lines.size() <= kMostListEntries, "the piece misses more than ",
          kMostListEntries, " lines");
  require(piece.cube.empty() || piece.ccsds123.empty(), "the piece has its pixels in two codings");
}

void check(const FilePiece& piece) {
  require(piece.index < piece.pieces && piece.pieces <= FilePiece::kMostPieces, "it is piece ",
          piece.index, " of ", piece.pieces, "; a file may have ", FilePiece::kMostPieces);
  const bool is_last = piece.index + 1 == piece.pieces;
  require(
      is_last ? piece.bytes.size() <= FilePiece::kBytes : piece.bytes.size() == FilePiece::kBytes,
      "a piece of a file has ", piece.bytes.size(), " bytes, and not ", FilePiece::kBytes);
}

void write(const LayerTile& tile, wire::Message& out) {
  wire::LayerTile& proto = *out.mutable_layer_tile();
  proto.set_layer(static_cast<std::uint32_t>(tile.layer));
  proto.set_first_line(tile.first_line);
  proto.set_lines(tile.lines);
  proto.set_samples(tile.samples);
  proto.set_labels(tile.labels);
  proto.set_regions_before(tile.regions_before);
  proto.set_spectra(tile.spectra);
}

LayerTile read(const wire::LayerTile& proto) {
  return {LayerTile::Layer{proto.layer()},
          proto.first_line(),
          proto.lines(),
          proto.samples(),
          proto.labels(),
          proto.regions_before(),
          proto.spectra()};
}

void write(const Codebook& codebook, wire::Message& out) {
  wire::Codebook& proto = *out.mutable_codebook();
  proto.set_bands(codebook.bands);
  proto.mutable_wavelengths_nm()->Add(codebook.wavelengths_nm.begin(),
                                      codebook.wavelengths_nm.end());
  proto.set_spectra(codebook.spectra);
}

Codebook read(const wire::Codebook& proto) {
  return {proto.bands(),
          {proto.wavelengths_nm().begin(), proto.wavelengths_nm().end()},
          proto.spectra()};
}

void write(const Alert& alert, wire::Message& out) {
  wire::Alert& proto = *out.mutable_alert();
  write_finding(alert, proto);
  proto.set_pixels(alert.pixels);
  proto.mutable_spectrum()->Add(alert.spectrum.begin(), alert.spectrum.end());
}

Alert read(const wire::Alert& proto) {
  return {proto.line(),
          proto.sample(),
          proto.pixels(),
          proto.score(),
          UnixTime(UnixTime::duration(proto.unix_us())),
          {proto.spectrum().begin(), proto.spectrum().end()},
          read_place(proto),
          read_relative_exposure(proto)};
}

void write(const RasterTile& tile, wire::Message& out) {
  wire::RasterTile& proto = *out.mutable_raster_tile();
  proto.set_name(tile.info.name);
  proto.set_type(static_cast<std::uint32_t>(tile.info.type));
  proto.set_scale(tile.info.scale);
  proto.set_unit(tile.info.unit);
  for (const auto& [name, rgb] : tile.info.legend) {
    wire::Manifest::Class& entry = *proto.add_legend();
    entry.set_name(name);
    entry.set_rgb(packed_rgb(rgb));
  }
  for (const auto& [value, rgb] : tile.info.ramp) {
    wire::RasterTile::RampStop& stop = *proto.add_ramp();
    stop.set_value(value);
    stop.set_rgb(packed_rgb(rgb));
  }
  proto.set_first_line(tile.first_line);
  proto.set_lines(tile.lines);
  proto.set_samples(tile.samples);
  proto.set_values(tile.values);
  if (tile.bin > 1) proto.set_bin(tile.bin);
}

RasterTile read(const wire::RasterTile& proto) {
  RasterInfo info{proto.name(), RasterInfo::Type{proto.type()}, proto.scale(), proto.unit()};
  for (const wire::Manifest::Class& entry : proto.legend())
    info.legend.push_back({entry.name(), unpacked_rgb(entry.rgb())});
  for (const wire::RasterTile::RampStop& stop : proto.ramp())
    info.ramp.push_back({stop.value(), unpacked_rgb(stop.rgb())});
  return {std::move(info), proto.first_line(), proto.lines(),
          proto.samples(), proto.values(),     std::max(proto.bin(), 1U)};
}

void write(const Detection& detection, wire::Message& out) {
  wire::Detection& proto = *out.mutable_detection();
  write_finding(detection, proto);
  proto.set_name(detection.name);
  proto.mutable_spectrum()->Add(detection.spectrum.begin(), detection.spectrum.end());
  for (const auto& [name, value] : detection.properties) {
    wire::Detection::Property& property = *proto.add_properties();
    property.set_name(name);
    if (const auto* number = std::get_if<double>(&value)) property.set_number(*number);
    if (const auto* text = std::get_if<std::string>(&value)) property.set_text(*text);
  }
}

Detection read(const wire::Detection& proto) {
  Detection detection{proto.name(),
                      proto.line(),
                      proto.sample(),
                      proto.score(),
                      UnixTime(UnixTime::duration(proto.unix_us())),
                      read_place(proto)};
  for (const wire::Detection::Property& property : proto.properties()) {
    detection.properties.push_back({property.name(), property.number()});
    if (property.value_case() == wire::Detection::Property::kText)
      detection.properties.back().value = property.text();
  }
  detection.spectrum.assign(proto.spectrum().begin(), proto.spectrum().end());
  detection.relative_exposure = read_relative_exposure(proto);
  return detection;
}

void write(const PixelPiece& piece, wire::Message& out) {
  wire::PixelPiece& proto = *out.mutable_pixel_piece();
  proto.set_request(piece.request);
  proto.set_all_lines(piece.all_lines);
  proto.set_first_line(piece.first_line);
  proto.set_cube(piece.cube);
  proto.set_header(piece.header);
  proto.mutable_missing_lines()->Add(piece.missing_lines.begin(), piece.missing_lines.end());
  proto.set_ccsds123(piece.ccsds123);
}

PixelPiece read(const wire::PixelPiece& proto) {
  return {proto.request(),    proto.all_lines(),
          proto.first_line(), proto.cube(),
          proto.header(),     {proto.missing_lines().begin(), proto.missing_lines().end()},
          proto.ccsds123()};
}

void write(const FilePiece& piece, wire::Message& out) {
  wire::FilePiece& proto = *out.mutable_file_piece();
  proto.set_request(piece.request);
  proto.set_kind(static_cast<std::uint32_t>(piece.kind));
  proto.set_index(piece.index);
  proto.set_pieces(piece.pieces);
  proto.set_bytes(piece.bytes);
}

FilePiece read(const wire::FilePiece& proto) {
  return {proto.request(), FilePiece::Kind{proto.kind()}, proto.index(), proto.pieces(),
          proto.bytes()};
}

}  // namespace swathe::firmware::product_codec
