#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace swathe::firmware {

/// Remembers, across restarts, how often the GPU has failed since the machine booted.
class GpuFaults {
 public:
  explicit GpuFaults(const std::filesystem::path& storage_dir);

  std::size_t count() const { return count_; }
  const std::string& last() const { return last_; }
  /// One fault may be a stray bit. After two, the GPU is left alone.
  bool call_for_safe_mode() const { return count_ >= 2; }

  /// Neither throws: a disk that fails must not hide the fault itself.
  void add(std::string_view cause);
  void forget();

 private:
  std::filesystem::path file_;
  std::size_t count_ = 0;
  std::string last_;
};

}  // namespace swathe::firmware
