#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace swathe::ground {

/// One flight's log.jsonl: a line for each product, in order of arrival.
class FlightLog {
 public:
  explicit FlightLog(const std::filesystem::path& folder) : path_(folder / "log.jsonl") {}

  const std::filesystem::path& path() const { return path_; }

  void append(std::string_view line) const;
  /// Visits each record that begins with `prefix`.
  void for_each(std::string_view prefix,
                const std::function<void(const std::string&)>& visit) const;
  /// Makes it durable, and gives its size.
  std::uint64_t sync() const;
  /// Drops whatever follows a size that `sync` gave.
  void rewind(std::uint64_t bytes) const;

 private:
  std::filesystem::path path_;
};

}  // namespace swathe::ground
