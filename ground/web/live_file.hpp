#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <span>

namespace swathe::ground {

/// Reads a file that the station is still writing, or has not begun.
class LiveFile {
 public:
  explicit LiveFile(const std::filesystem::path& path) {
    // Reads are scattered, so a buffer would only be filled in vain.
    file_.rdbuf()->pubsetbuf(nullptr, 0);
    file_.open(path, std::ios::binary);
  }

  /// Reads as much as the file has there, and gives the count. The rest becomes `filler`.
  std::size_t read(std::uint64_t offset, std::span<char> bytes, char filler = 0) {
    file_.clear();
    file_.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes));
    const std::size_t count = file_.gcount();
    std::ranges::fill(bytes.subspan(count), filler);
    return count;
  }

 private:
  std::ifstream file_;
};

}  // namespace swathe::ground
