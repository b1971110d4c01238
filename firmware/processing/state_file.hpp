#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace swathe::firmware {

/// Keeps one channel of state beside the outbox. Losing it costs only a cold start, so no fault of
/// the disk is more than a warning.
class StateFile {
 public:
  /// The state is read back only under the same `identity`.
  StateFile(const std::filesystem::path& storage_dir, std::string name,
            const std::string& identity);

  /// Empty if there is none of this identity.
  std::string load() const;
  void save(std::string_view bytes) const;
  void remove() const;

 private:
  std::string name_;
  std::filesystem::path path_;
  std::string heading_;
};

}  // namespace swathe::firmware
