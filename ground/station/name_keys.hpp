#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace swathe::ground {

/// Ties each vehicle's name to the first key that used it. A text file has a line for each name,
/// which a user deletes to give the name to another key.
class NameKeys {
 public:
  explicit NameKeys(const std::filesystem::path& station_folder);

  const std::filesystem::path& path() const { return path_; }

  /// Whether the name is this key's, as a new name then is. On a link without keys it always is.
  bool claim(const std::string& name, const std::string& key);
  bool has_unsaved() const { return has_unsaved_; }

  /// Writes the file if it lacks a name or has gone, and otherwise reads it again.
  void refresh();

 private:
  std::filesystem::path path_;
  std::map<std::string, std::string> keys_;
  bool has_unsaved_ = false;
};

}  // namespace swathe::ground
