#pragma once

#include "firmware/wire/products.hpp"
#include "firmware/wire/wire.pb.h"

// The part of encode_message and decode_message that deals with products.hpp.
namespace swathe::firmware::product_codec {

void check(const LayerTile& tile);
void check(const Codebook& codebook);
void check(const Alert& alert);
void check(const PixelPiece& piece);

void write(const LayerTile& tile, wire::Message& out);
void write(const Codebook& codebook, wire::Message& out);
void write(const Alert& alert, wire::Message& out);
void write(const PixelPiece& piece, wire::Message& out);

LayerTile read(const wire::LayerTile& proto);
Codebook read(const wire::Codebook& proto);
Alert read(const wire::Alert& proto);
PixelPiece read(const wire::PixelPiece& proto);

}  // namespace swathe::firmware::product_codec
