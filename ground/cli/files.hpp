#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "ground/maps/legend.hpp"
#include "hal/formats/cube_file.hpp"

namespace swathe::ground {

/// The files of one command. It keeps an output from replacing an input or another output, and
/// finds an unwritable one before the work and not after. Name the inputs first.
class Files {
 public:
  /// Inspects a cube or map, and passes on its warnings.
  hal::CubeFile input_cube(const std::filesystem::path& path);
  /// Likewise, but a spectral library is no surprise.
  hal::CubeFile input_spectra(const std::filesystem::path& path);
  /// Likewise for one that was opened in another way.
  hal::CubeFile accept(hal::CubeFile cube);
  void input(const std::filesystem::path& path);

  /// Each gives back the path to write; for ENVI, the header's. `suffix` is added to the name.
  std::filesystem::path output(const std::filesystem::path& path);
  std::filesystem::path output_envi(const std::filesystem::path& path,
                                    std::string_view suffix = "");
  /// The PNG beside an ENVI output.
  std::filesystem::path output_picture(const std::filesystem::path& envi_path);

 private:
  std::vector<std::filesystem::path> inputs_;
  std::vector<std::filesystem::path> outputs_;
};

}  // namespace swathe::ground
