#include "ground/converters/mat/integrity.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <vector>

#include <zlib.h>

#include "hal/formats/samples.hpp"
#include "hal/storage/file.hpp"

namespace swathe::ground {
namespace {

constexpr std::size_t kHeaderBytes = 128;
constexpr std::uint32_t kCompressed = 15;
constexpr std::size_t kPieceBytes = std::size_t{1} << 16U;

bool inflates(const hal::InputFile& file, std::uint64_t offset, std::uint64_t end) {
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  std::vector<Bytef> packed(kPieceBytes);
  std::vector<Bytef> unpacked(kPieceBytes);
  int status = Z_OK;
  while (status == Z_OK) {
    if (stream.avail_in == 0) {
      stream.next_in = packed.data();
      stream.avail_in = std::min<std::uint64_t>(packed.size(), end - offset);
      file.read(offset, std::as_writable_bytes(std::span(packed).first(stream.avail_in)));
      offset += stream.avail_in;
    }
    stream.next_out = unpacked.data();
    stream.avail_out = unpacked.size();
    status = inflate(&stream, Z_NO_FLUSH);
  }
  return status == Z_STREAM_END;
}

}  // namespace

void require_whole_elements(const std::filesystem::path& path) {
  const hal::InputFile file(path);
  const bool big_endian = file.beginning(kHeaderBytes).ends_with("MI");
  std::array<std::uint32_t, 2> tag{};
  const auto& [type, bytes] = tag;
  for (std::uint64_t offset = kHeaderBytes; offset + sizeof tag <= file.size_bytes();
       offset += bytes) {
    file.read(offset, std::as_writable_bytes(std::span(tag)));
    if (big_endian)
      hal::swap_bytes(hal::SampleType::uint32, std::as_writable_bytes(std::span(tag)));
    offset += sizeof tag;
    if (bytes == 0) break;
    if (offset + bytes > file.size_bytes()) {
      hal::refuse_file(path, "is truncated: it has " + std::to_string(file.size_bytes()) +
                                 " bytes of " + std::to_string(offset + bytes));
    }
    if (type == kCompressed && !inflates(file, offset, offset + bytes)) {
      hal::refuse_file(path, "is damaged: an array fails its checksum");
    }
  }
}

}  // namespace swathe::ground
