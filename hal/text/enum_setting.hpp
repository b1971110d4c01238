#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace swathe::hal {

/// A setting that is one value of an enum. `setting_names(Enum)` lists the words for the values,
/// in order. It holds the word, because programs may also read and write it as a string.
template <class Enum>
class EnumSetting : public std::string {
 public:
  using std::string::string;
  EnumSetting(const std::string& word) : std::string(word) {}
  EnumSetting(Enum value) : std::string(setting_names(value)[static_cast<std::size_t>(value)]) {}

  /// Throws std::invalid_argument, naming the setting as `key`, for a word that is no value.
  Enum value(std::string_view key) const {
    const auto names = setting_names(Enum{});
    std::string list;
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (compare(names[index]) == 0) return static_cast<Enum>(index);
      list.append(index == 0 ? "" : ", ").append(names[index]);
    }
    throw std::invalid_argument(std::string(key) + " is '" + *this + "'; it must be one of " +
                                list);
  }

  bool is(Enum value) const { return compare(EnumSetting(value)) == 0; }
};

}  // namespace swathe::hal
