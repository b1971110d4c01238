#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "hal/formats/cube_header.hpp"

// swathe-gdal and swathe-mat, which hold the libraries that swathe itself goes without.
namespace swathe::ground {

/// A new folder that is removed with all that it holds.
class ScratchFolder {
 public:
  /// Refuses a `parent` that cannot be written.
  explicit ScratchFolder(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path(),
      const std::string& prefix = "swathe-");
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const char* name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

struct Converter {
  const char* program;
  const char* library;
};

inline constexpr Converter kGdal{"swathe-gdal", "GDAL"};
inline constexpr Converter kMatio{"swathe-mat", "matio"};

/// Runs one on `file`, and gives its warnings. What it refuses or crashes on, and its absence, are
/// thrown as std::invalid_argument. One that outlasts the timeout is killed, which throws
/// std::runtime_error.
std::vector<std::string> run_converter(const Converter& converter,
                                       const std::filesystem::path& file,
                                       std::vector<std::string> arguments,
                                       std::optional<std::chrono::duration<double>> timeout = {});

/// A converter's whole main function. `body` writes its warnings to standard output.
int converter_main(int argc, char** argv,
                   const std::function<void(const std::vector<std::string>& arguments)>& body);

/// Refuses `file` if its cube is beyond the limits, or would not fit on the disk of `copy`.
void require_room_for(const hal::CubeHeader& header, const std::filesystem::path& file,
                      const std::filesystem::path& copy);

}  // namespace swathe::ground
