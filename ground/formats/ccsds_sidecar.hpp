#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "hal/formats/cube_header.hpp"
#include "hal/storage/file.hpp"

// A CCSDS 123 stream holds only values, and has no checksum. A sidecar keeps the cube's ENVI
// header, with the stream's size and CRC-32 as two more fields.
namespace swathe::ground {

struct StreamChecksum {
  std::uint64_t bytes = 0;
  std::uint32_t crc = 0;

  void add(std::span<const std::byte> more);
};

/// STREAM.meta. If it ended in .hdr, other programs would read the stream as raw values.
std::filesystem::path ccsds_sidecar_path(const std::filesystem::path& stream);

std::string format_ccsds_sidecar(hal::CubeHeader header, const StreamChecksum& checksum);

/// The cube's header, or nothing if there is no sidecar. Throws std::invalid_argument unless the
/// stream is the one that it was written for.
std::optional<hal::CubeHeader> read_ccsds_sidecar(const hal::InputFile& stream);

}  // namespace swathe::ground
