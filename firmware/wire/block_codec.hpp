#pragma once

#include "firmware/wire/blocks.hpp"
#include "firmware/wire/wire.pb.h"

// The part of encode_message and decode_message that deals with blocks.hpp.
namespace swathe::firmware::block_codec {

void check(const Catalogue& catalogue);
void check(const PixelBlock& block);

void write(const Catalogue& catalogue, wire::Message& out);
void write(const PixelBlock& block, wire::Message& out);

Catalogue read(const wire::Catalogue& proto);
PixelBlock read(const wire::PixelBlock& proto);

}  // namespace swathe::firmware::block_codec
