#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "firmware/processing/state_file.hpp"

namespace swathe::firmware {

/// Keeps the alerts' background beside the outbox.
class BackgroundFile {
 public:
  /// A background is read back only under the same `identity`.
  BackgroundFile(const std::filesystem::path& storage_dir, const std::string& identity)
      : file_(storage_dir, "background", identity) {}

  /// Empty if there is none of this identity.
  std::vector<double> load() const {
    const std::string bytes = file_.load();
    std::vector<double> moments(bytes.size() / sizeof(double));
    bytes.copy(reinterpret_cast<char*>(moments.data()), moments.size() * sizeof(double));
    return moments;
  }
  void save(std::span<const double> moments) const {
    file_.save({reinterpret_cast<const char*>(moments.data()), moments.size_bytes()});
  }
  void remove() const { file_.remove(); }

 private:
  StateFile file_;
};

}  // namespace swathe::firmware
