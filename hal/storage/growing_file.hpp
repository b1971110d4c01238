#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

#include "hal/storage/descriptor.hpp"

namespace swathe::hal {

/// A file written in place, in any order. What is skipped reads as zeros and takes no space.
/// A failure throws std::system_error.
class GrowingFile {
 public:
  /// Makes the file and its folders if they are missing.
  explicit GrowingFile(std::filesystem::path path);

  std::uint64_t size_bytes() const;

  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;
  /// Gives a stretch back to the disk. It then reads as zeros.
  void release(std::uint64_t offset, std::uint64_t bytes) const;

  /// Waits for the disk, and then keeps what was written out of the page cache.
  void flush() const;
  void resize(std::uint64_t bytes) const;
  /// Waits until the disk has it all.
  void sync() const;
  void sync_at_size(std::uint64_t bytes) const;

 private:
  void check(bool done) const;

  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace swathe::hal
