#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "hal/storage/file.hpp"

namespace swathe::hal {

/// Reads a gzip file's contents by offset, without holding them.
///
/// Gzip can only be read forwards, so each *lane* keeps a place of its own (about 40 KiB). With a
/// lane for each band, a band-sequential cube comes out line by line in two passes over the file.
class GzipStream {
 public:
  /// `file` must outlive it. A read that reaches `end` also verifies the file's checksum.
  GzipStream(const InputFile& file, std::uint64_t end);
  ~GzipStream();
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;

  void read(std::uint64_t offset, std::span<std::byte> bytes, std::size_t lane);

 private:
  struct Place;

  Place& place_before(std::uint64_t offset, std::size_t lane);
  std::size_t inflate_some(Place& place, std::span<std::byte> bytes);

  const InputFile& file_;
  std::uint64_t end_;
  std::map<std::size_t, std::unique_ptr<Place>> lanes_;
  std::vector<std::byte> packed_;
  std::vector<std::byte> skipped_;
};

}  // namespace swathe::hal
