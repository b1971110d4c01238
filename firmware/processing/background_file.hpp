#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace swathe::firmware {

/// Keeps the alerts' background beside the outbox. Losing it costs only a cold start, so no fault
/// of the disk is more than a warning.
class BackgroundFile {
 public:
  /// A background is read back only under the same `identity`.
  BackgroundFile(const std::filesystem::path& storage_dir, const std::string& identity);

  /// Empty if there is none of this identity.
  std::vector<double> load() const;
  void save(std::span<const double> moments) const;
  void remove() const;

 private:
  std::filesystem::path path_;
  std::string heading_;
};

}  // namespace swathe::firmware
