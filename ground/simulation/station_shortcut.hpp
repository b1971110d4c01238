#pragma once

#include <filesystem>
#include <utility>

namespace swathe::ground {

/// A symbolic link to a simulation's hidden station, so that `swathe command` has a folder to name
/// during the flight. Anything else at its path is left alone.
class StationShortcut {
 public:
  StationShortcut(std::filesystem::path path, const std::filesystem::path& station)
      : path_(std::move(path)) {
    std::error_code failed;
    // A simulation that was killed has left its link behind.
    if (read_symlink(path_, failed).string().starts_with(".sim-")) remove(path_, failed);
    create_directory_symlink(relative(station, path_.parent_path()), path_, failed);
    is_made_ = !failed;
  }
  ~StationShortcut() {
    std::error_code gone;
    if (is_made_) remove(path_, gone);
  }
  StationShortcut(const StationShortcut&) = delete;
  StationShortcut& operator=(const StationShortcut&) = delete;

 private:
  std::filesystem::path path_;
  bool is_made_ = false;
};

}  // namespace swathe::ground
