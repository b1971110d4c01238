#pragma once

#include <filesystem>
#include <string_view>

#include "firmware/wire/cube_codec.hpp"
#include "firmware/wire/message.hpp"
#include "hal/formats/cube_header.hpp"

// What a flight's folder keeps of the downlink by content.
namespace swathe::ground {

inline constexpr std::string_view kCatalogueTable = "catalogue.csv";

/// The header of the whole capture. Throws std::invalid_argument unless the block lies within it.
hal::CubeHeader capture_header_of(const firmware::PixelBlock& block,
                                  const firmware::DecodedCube& pixels);

/// Puts a block into the flight's one cube, raw.hdr, and marks it in the raster `received`.
void add_block(const std::filesystem::path& folder, const firmware::PixelBlock& block,
               const firmware::DecodedCube& pixels);

firmware::RasterInfo received_raster();

/// Writes a row for each block in the flight's log, if it has a catalogue.
void write_catalogue_table(const std::filesystem::path& folder, const firmware::Manifest& manifest);

}  // namespace swathe::ground
