#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/yaml_file.hpp"
#include "hal/text/enum_setting.hpp"
#include "pipeline/products/option_reader.hpp"

namespace swathe::config {

/// Checks settings and puts them into option structs.
///
/// Each call declares one key. Where the key has no value, `value` stays as it is: the default.
/// A bad value throws std::invalid_argument naming its place, the key, the value and the limit.
class Settings : public pipeline::OptionReader {
 public:
  Settings() = default;
  explicit Settings(SettingMap given) : given_(std::move(given)) {}

  /// Each override is KEY=VALUE, and wins over the file and over those before it. Its value is
  /// YAML if it is a list, a section or in quotes, and otherwise plain text.
  Settings(const std::optional<std::filesystem::path>& file,
           std::span<const std::string> overrides);

  /// true or false; also yes or no, and on or off.
  void flag(std::string_view key, bool& value) override;
  void count(std::string_view key, std::size_t& value, std::size_t least,
             std::size_t most) override;
  void number(std::string_view key, double& value, double least, double most) override;
  /// A number, or "unlimited" for none.
  void limit(std::string_view key, std::optional<double>& value, double least, double most);
  void choice(std::string_view key, std::string& value,
              std::initializer_list<std::string_view> names);
  template <class Enum>
  void choice(std::string_view key, hal::EnumSetting<Enum>& value) {
    choice_among(key, value, setting_names(Enum{}));
  }
  void choice_among(std::string_view key, std::string& value,
                    std::span<const std::string_view> names) override;
  void text(std::string_view key, std::string& value) override;
  /// Makes the path absolute. A relative default starts at the file's folder too.
  void path(std::string_view key, std::filesystem::path& value) override;
  void texts(std::string_view key, std::vector<std::string>& values) override;
  void paths(std::string_view key, std::vector<std::filesystem::path>& values) override;
  std::vector<std::string> keys_under(std::string_view section) const override;

  /// A path, unless it is "-" or begins like tcp://.
  void place(std::string_view key, std::string& value);
  /// One of two words; the second means true.
  void either(std::string_view key, bool& value, std::string_view no, std::string_view yes);
  /// A file whose keys are those of this key's section, and count where nothing else gives them.
  /// Declare it first.
  void include(std::string_view key);

  /// For any other kind of value. `parse` stores the text's meaning, or returns false if it breaks
  /// the `rule`. `current` is the value so far, as text.
  void custom(std::string_view key, std::string current, const std::string& rule,
              const std::function<bool(const Setting&)>& parse);

  /// Refuses a key that no call declared, and suggests the nearest.
  void require_known_keys() const;

  /// Every declared key, with the text of the value that it had when it was declared.
  const std::map<std::string, std::string, std::less<>>& declared() const { return declared_; }

 private:
  SettingMap given_;
  std::filesystem::path folder_;
  std::map<std::string, std::string, std::less<>> declared_;
};

}  // namespace swathe::config
