#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

namespace swathe::ground {

/// A file written in place, in any order. What is skipped reads as zeros and takes no space.
class GrowingFile {
 public:
  /// Creates it and its folder if need be.
  explicit GrowingFile(std::filesystem::path path);
  ~GrowingFile();
  GrowingFile(const GrowingFile&) = delete;
  GrowingFile& operator=(const GrowingFile&) = delete;

  std::uint64_t size_bytes() const { return std::filesystem::file_size(path_); }

  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;
  void resize(std::uint64_t bytes) const;
  /// Waits until the disk has it all.
  void sync() const;

 private:
  void check(bool done) const;

  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace swathe::ground
