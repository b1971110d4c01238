#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace swathe::pipeline {

/// Where a product module declares its mission keys. Each call leaves `value` as it is if the
/// mission lacks the key, and throws std::invalid_argument for a bad value.
class OptionReader {
 public:
  virtual ~OptionReader() = default;

  virtual void flag(std::string_view key, bool& value) = 0;
  virtual void count(std::string_view key, std::size_t& value, std::size_t least,
                     std::size_t most) = 0;
  virtual void number(std::string_view key, double& value, double least, double most) = 0;
  virtual void text(std::string_view key, std::string& value) = 0;
  virtual void path(std::string_view key, std::filesystem::path& value) = 0;
};

}  // namespace swathe::pipeline
