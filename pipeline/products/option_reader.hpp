#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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
  virtual void choice_among(std::string_view key, std::string& value,
                            std::span<const std::string_view> names) = 0;
  /// For an enumeration that has a name for each value, in order from 0.
  template <class Enum>
  void choice(std::string_view key, Enum& value, std::initializer_list<std::string_view> names) {
    std::string word(names.begin()[static_cast<std::size_t>(value)]);
    choice_among(key, word, names);
    value = static_cast<Enum>(std::ranges::find(names, word) - names.begin());
  }
  /// These two take a list, or one item alone.
  virtual void texts(std::string_view key, std::vector<std::string>& values) = 0;
  virtual void paths(std::string_view key, std::vector<std::filesystem::path>& values) = 0;

  /// For a section whose keys are names of the user's: what follows "section." in each key given.
  virtual std::vector<std::string> keys_under(std::string_view section) const = 0;
};

}  // namespace swathe::pipeline
