#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

#include "hal/storage/file.hpp"

struct png_struct_def;
struct png_info_def;

namespace swathe::ground {

using Rgb = std::array<std::uint8_t, 3>;

/// Writes a colour PNG row by row. Nothing appears until commit.
class PngWriter {
 public:
  PngWriter(const std::filesystem::path& path, std::size_t height, std::size_t width);
  PngWriter(const PngWriter&) = delete;
  PngWriter& operator=(const PngWriter&) = delete;

  void write_row(std::span<const Rgb> row);

  /// Every row must have been written.
  void commit();

 private:
  struct Handles {
    png_struct_def* png = nullptr;
    png_info_def* info = nullptr;
    ~Handles();
  };

  template <class Call>
  void call_libpng(const Call& call);

  hal::OutputFile file_;
  std::size_t width_;
  std::size_t missing_rows_;
  std::string encoded_;  // What libpng has made and the file has not yet got.
  Handles handles_;
};

}  // namespace swathe::ground
