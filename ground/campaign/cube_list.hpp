#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace swathe::ground {

/// A file of a campaign, and what has become of it.
struct CubeEntry {
  enum class Status { waiting, mapped, skipped, ignored, failed };

  std::filesystem::path name;  ///< From the campaign's folder.
  Status status = Status::waiting;
  std::string reason = {};  ///< Why it is ignored, or has failed.

  /// Where its maps go, from the output folder.
  std::filesystem::path folder() const { return std::filesystem::path(name).replace_extension(); }
};

/// Whatever may be a cube in `folder` and below it, by name, without hidden files and `output`.
/// Throws std::invalid_argument if there is none, or the output folder holds the input.
std::vector<CubeEntry> list_cubes(const std::filesystem::path& folder,
                                  const std::filesystem::path& output);

}  // namespace swathe::ground
