#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "hal/spectra/library.hpp"

namespace swathe::hal {

/// Spectra as a user names them: FILE, FILE:NAME, FILE:#NUMBER, or
/// CUBE:LINE,SAMPLE[,LINES,SAMPLES].
struct SpectrumSource {
  std::filesystem::path file;
  std::string selector;  ///< What follows the colon.

  /// Either part may hold colons too, so the file must exist.
  explicit SpectrumSource(const std::string& text);

  using Inspect = std::function<CubeFile(const std::filesystem::path&)>;

  /// A name is matched in any case: whole, or else as a part of only one name. Without one, all of
  /// a library's spectra are given, unless they are more than `most`. Throws std::invalid_argument.
  std::vector<Spectrum> read(std::size_t most, const Inspect& inspect = inspect_cube) const;
};

}  // namespace swathe::hal
