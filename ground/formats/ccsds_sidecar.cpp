#include "ground/formats/ccsds_sidecar.hpp"

#include <algorithm>
#include <vector>

#include <zlib.h>

#include "hal/formats/cube_file.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

constexpr const char* kStreamBytesField = "swathe stream bytes";
constexpr const char* kStreamCrcField = "swathe stream crc32";

std::uint32_t crc_of_stream(const hal::InputFile& stream) {
  std::vector<std::byte> block(std::size_t{1} << 20U);
  StreamChecksum checksum;
  while (checksum.bytes < stream.size_bytes()) {
    block.resize(std::min<std::uint64_t>(block.size(), stream.size_bytes() - checksum.bytes));
    stream.read(checksum.bytes, block);
    checksum.add(block);
  }
  return checksum.crc;
}

}  // namespace

void StreamChecksum::add(std::span<const std::byte> more) {
  // zlib takes a null pointer as a request to start again.
  if (more.empty()) return;
  crc = crc32_z(crc, reinterpret_cast<const Bytef*>(more.data()), more.size());
  bytes += more.size();
}

std::filesystem::path ccsds_sidecar_path(const std::filesystem::path& stream) {
  return stream.string() + ".meta";
}

std::string format_ccsds_sidecar(hal::CubeHeader header, const StreamChecksum& checksum) {
  header.other_fields[kStreamBytesField] = std::to_string(checksum.bytes);
  header.other_fields[kStreamCrcField] = std::to_string(checksum.crc);
  return hal::format_envi_header(header);
}

std::optional<hal::CubeHeader> read_ccsds_sidecar(const hal::InputFile& stream) {
  const std::filesystem::path path = ccsds_sidecar_path(stream.path());
  if (std::error_code unusable; !std::filesystem::exists(path, unusable)) return {};
  hal::CubeHeader header = hal::read_envi_header(path).header;
  const auto take = [&](const char* name) {
    const auto field = header.other_fields.extract(name);
    const auto value = field ? hal::parse_count(field.mapped()) : std::nullopt;
    if (!value) hal::refuse_file(path, std::string("lacks the field '") + name + "'");
    return *value;
  };
  const std::uint64_t bytes = take(kStreamBytesField);
  const std::uint64_t crc = take(kStreamCrcField);
  const std::string otherwise = ". If that file belongs to another stream, remove it";
  if (bytes != stream.size_bytes()) {
    hal::refuse_file(
        stream.path(),
        kernels::join_text("it is ", stream.size_bytes() < bytes ? "cut short" : "too long",
                           ": it has ", stream.size_bytes(), " bytes, and ", path.string(),
                           " gives ", bytes, otherwise));
  }
  if (crc != crc_of_stream(stream)) {
    hal::refuse_file(stream.path(),
                     "it is damaged: its checksum is not the one in " + path.string() + otherwise);
  }
  return header;
}

}  // namespace swathe::ground
