#pragma once

#include "firmware/wire/message.hpp"
#include "firmware/wire/wire.pb.h"

// The part of encode_message and decode_message that deals with products.hpp and described.hpp.
namespace swathe::firmware::product_codec {

void check_extent(const auto& tile) {
  check_tile_size(tile.lines, tile.samples);
  check_flight_size(tile.first_line, tile.samples);
  check_flight_size(tile.first_line + tile.lines, tile.samples);
}

float read_relative_exposure(const auto& proto) {
  const float stated = proto.relative_exposure();
  return stated > 0 && kernels::is_usable(stated) ? stated : 1;
}

void check(const LayerTile& tile);
void check(const Codebook& codebook);
void check(const Alert& alert);
void check(const PixelPiece& piece);
void check(const FilePiece& piece);
void check(const RasterTile& tile);
void check(const Detection& detection);

void write(const LayerTile& tile, wire::Message& out);
void write(const Codebook& codebook, wire::Message& out);
void write(const Alert& alert, wire::Message& out);
void write(const PixelPiece& piece, wire::Message& out);
void write(const FilePiece& piece, wire::Message& out);
void write(const RasterTile& tile, wire::Message& out);
void write(const Detection& detection, wire::Message& out);

LayerTile read(const wire::LayerTile& proto);
Codebook read(const wire::Codebook& proto);
Alert read(const wire::Alert& proto);
PixelPiece read(const wire::PixelPiece& proto);
FilePiece read(const wire::FilePiece& proto);
RasterTile read(const wire::RasterTile& proto);
Detection read(const wire::Detection& proto);

/// A colour as 0xRRGGBB, and back.
std::uint32_t packed_rgb(const std::array<std::uint8_t, 3>& rgb);
std::array<std::uint8_t, 3> unpacked_rgb(std::uint32_t rgb);

}  // namespace swathe::firmware::product_codec
