#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>

namespace swathe::config {

inline constexpr std::size_t kMostFileBytes = std::size_t{256} << 10U;
inline constexpr std::size_t kMostNesting = 8;
inline constexpr std::size_t kMostKeys = 4096;
inline constexpr std::size_t kMostValueBytes = 4096;

/// One value, as someone wrote it.
struct Setting {
  std::string text;                   ///< Empty for no value. A list has commas between its items.
  std::string origin;                 ///< "FILE:LINE" or "--set", for messages.
  std::filesystem::path folder = {};  ///< Where a relative path starts.
  bool is_list = false;
  /// A list as --set gave it. For a key that takes no list, this is the name of something.
  std::string as_typed = {};
};

/// Values by their full keys, such as "budget.memory_mib".
using SettingMap = std::map<std::string, Setting, std::less<>>;

/// Reads a file of nested keys, whose values are single or plain lists. An alias may stand for a
/// value but not for a section, so none can blow up. Throws std::invalid_argument naming the file,
/// the line and the cause.
SettingMap read_yaml_file(const std::filesystem::path& path);

/// Likewise for UTF-8 text that came from `path`.
SettingMap read_yaml_text(const std::string& text, const std::filesystem::path& path);

}  // namespace swathe::config
