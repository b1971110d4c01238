#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "hal/formats/cube_header.hpp"
#include "hal/storage/file.hpp"

namespace swathe::hal {

struct EnviPaths {
  std::filesystem::path header;
  std::filesystem::path data;
};

/// The two files that a name stands for: "a.hdr", "a.img" and "a" all give a.hdr and a.img.
EnviPaths envi_paths(const std::filesystem::path& path);

/// The header of a map of 16-bit labels. Entry i of `legend` describes label i + 1; 0 is no data.
CubeHeader classification_header(std::size_t lines, std::size_t samples,
                                 std::vector<ClassEntry> legend, Georeference georeference = {});

/// The text of a .hdr file for uncompressed lines in the host's byte order. ENVI has no quoting,
/// so braces in text become parentheses, and commas in a class name become semicolons.
std::string format_envi_header(const CubeHeader& header);

/// Writes an ENVI file line by line. Nothing appears, and nothing is replaced, until commit.
class EnviWriter {
 public:
  EnviWriter(const std::filesystem::path& path, const CubeHeader& header);

  /// Adds one or more whole lines, in the header's format.
  void write(std::span<const std::byte> lines);

  /// Every line must have been written.
  void commit();

 private:
  OutputFile header_;
  OutputFile data_;
  std::size_t missing_bytes_;
  bool is_one_byte_;
  CubeHeader contents_;
};

/// Writes a whole ENVI file.
void write_envi(const std::filesystem::path& path, const CubeHeader& header,
                std::span<const std::byte> lines);

}  // namespace swathe::hal
