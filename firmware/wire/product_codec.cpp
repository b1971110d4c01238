#include "firmware/wire/product_codec.hpp"

#include <algorithm>
#include <cmath>

#include "firmware/wire/limits.hpp"
#include "firmware/wire/message.hpp"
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

}  // namespace

void check(const LayerTile& tile) {
  check_tile_size(tile.lines, tile.samples);
  check_flight_size(tile.first_line, tile.samples);
  check_flight_size(tile.first_line + tile.lines, tile.samples);
}

void check(const Codebook& codebook) {
  check_bands(codebook.wavelengths_nm);
  require(codebook.bands >= 1 && codebook.bands <= kMostListEntries &&
              (codebook.wavelengths_nm.empty() || codebook.wavelengths_nm.size() == codebook.bands),
          "the codebook has ", codebook.bands, " bands and ", codebook.wavelengths_nm.size(),
          " wavelengths");
}

void check(const Alert& alert) {
  check_flight_size(alert.line, 1);
  check_bands(alert.spectrum);
  require(std::isfinite(alert.score), "the alert's score is not finite");
  require(!alert.place || (std::abs(alert.place->latitude_deg) <= 90 &&
                           std::abs(alert.place->longitude_deg) <= 360),
          "the alert's place is not on the earth");
}

void check(const PixelPiece& piece) {
  check_flight_size(piece.all_lines, 1);
  require(piece.first_line < piece.all_lines, "the piece begins at line ", piece.first_line,
          " of a window that has ", piece.all_lines);
  require(piece.missing_lines.size() <= kMostListEntries, "the piece misses more than ",
          kMostListEntries, " lines");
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
  proto.set_line(alert.line);
  proto.set_sample(alert.sample);
  proto.set_pixels(alert.pixels);
  proto.set_score(alert.score);
  proto.set_unix_us(alert.time.time_since_epoch().count());
  proto.mutable_spectrum()->Add(alert.spectrum.begin(), alert.spectrum.end());
  if (!alert.place) return;
  proto.mutable_place()->set_latitude_deg(alert.place->latitude_deg);
  proto.mutable_place()->set_longitude_deg(alert.place->longitude_deg);
}

Alert read(const wire::Alert& proto) {
  Alert alert{proto.line(),
              proto.sample(),
              proto.pixels(),
              proto.score(),
              UnixTime(UnixTime::duration(proto.unix_us())),
              {proto.spectrum().begin(), proto.spectrum().end()}};
  if (proto.has_place())
    alert.place = Alert::Place{proto.place().latitude_deg(), proto.place().longitude_deg()};
  return alert;
}

void write(const PixelPiece& piece, wire::Message& out) {
  wire::PixelPiece& proto = *out.mutable_pixel_piece();
  proto.set_request(piece.request);
  proto.set_all_lines(piece.all_lines);
  proto.set_first_line(piece.first_line);
  proto.set_cube(piece.cube);
  proto.set_header(piece.header);
  proto.mutable_missing_lines()->Add(piece.missing_lines.begin(), piece.missing_lines.end());
}

PixelPiece read(const wire::PixelPiece& proto) {
  return {proto.request(),    proto.all_lines(),
          proto.first_line(), proto.cube(),
          proto.header(),     {proto.missing_lines().begin(), proto.missing_lines().end()}};
}

}  // namespace swathe::firmware::product_codec
