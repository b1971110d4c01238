#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

#include "kernels/core/matrix.hpp"

/// Begins a test that reads the public scenes.
#define SWATHE_NEED_DATA() \
  if (!::swathe::test::has_data()) GTEST_SKIP() << "set SWATHE_DATA to the folder of test scenes"

namespace swathe::test {

bool has_data();

/// A path under $SWATHE_DATA. An absolute path stays as it is.
std::filesystem::path data_path(const std::filesystem::path& relative);

/// A mission that comes with the programs, such as "default.yaml".
std::filesystem::path shipped_mission(const std::filesystem::path& name);

struct Cube {
  std::size_t lines = 0;
  std::size_t samples = 0;
  kernels::Matrix<float> pixels;  ///< In raster order, with a column for each band.
};

/// A cube such as "indian_pines/cube.hdr": all of it, or its top left corner.
Cube load_cube(const std::filesystem::path& relative, std::size_t lines = 0,
               std::size_t samples = 0);

/// A map of labels, in raster order: all of it, or its top left corner.
std::vector<kernels::Label> load_labels(const std::filesystem::path& relative,
                                        std::size_t lines = 0, std::size_t samples = 0);

/// A new, empty folder, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  /// Writes a file, and gives its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const;
  std::string read(const std::filesystem::path& name) const;

  /// The names in it, sorted.
  std::vector<std::string> names() const;

 private:
  std::filesystem::path path_;
};

}  // namespace swathe::test
