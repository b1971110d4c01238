#include "ground/station/name_keys.hpp"

#include <fstream>

#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

constexpr std::size_t kMostKeyedNames = 4096;

/// So that a name is one line of the file, whatever an editor does to the line's end.
std::string listed_name(std::string_view name) {
  return std::string(hal::trimmed(hal::printable(name)));
}

}  // namespace

NameKeys::NameKeys(const std::filesystem::path& station_folder)
    : path_(station_folder / "commands" / "keys.txt") {
  refresh();
}

bool NameKeys::claim(const std::string& name, const std::string& key) {
  if (key.empty()) return true;
  const std::string listed = listed_name(name);
  if (const auto found = keys_.find(listed); found != keys_.end()) return found->second == key;
  if (keys_.size() >= kMostKeyedNames) return false;
  keys_[listed] = key;
  has_unsaved_ = true;
  return true;
}

void NameKeys::refresh() {
  if (std::ifstream file(path_); file && !has_unsaved_) {
    keys_.clear();
    for (std::string key, name; file >> key && std::getline(file, name);)
      keys_.emplace(listed_name(name), key);
  } else if (!keys_.empty()) {
    std::string text;
    for (const auto& [name, key] : keys_) text.append(key).append(" ").append(name).append("\n");
    hal::write_file(path_, text);
    has_unsaved_ = false;
  }
}

}  // namespace swathe::ground
