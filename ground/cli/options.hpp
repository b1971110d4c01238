#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hal/formats/cube_header.hpp"

namespace swathe::ground {

/// One argument of a command. Only main.cpp knows the parser, which is slow to compile.
struct Option {
  enum class Kind { flag, single, repeated };

  std::string names;  ///< "-o,--output", or "CUBE" for a positional argument.
  std::string value_name;
  std::string help;
  std::function<void(const std::string& text)> store;
  std::string default_text = {};
  Kind kind = Kind::single;
  bool is_required = false;

  Option& required() {
    is_required = true;
    default_text.clear();
    return *this;
  }
  Option& repeated() {
    kind = Kind::repeated;
    return *this;
  }
};

template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

/// The word that stands for `value`, which must be among the choices.
template <class Value>
const std::string& word_for(Value value, const Choices<Value>& choices) {
  return std::ranges::find(choices, value, &Choices<Value>::value_type::second)->first;
}

/// Binds a command's arguments to variables, whose present values are the defaults. A bad value
/// throws std::invalid_argument naming the option, the value and the limit.
class Options {
 public:
  Option& flag(std::string names, bool& value, std::string help);
  Option& text(std::string names, std::string& value, std::string help);
  Option& path(std::string names, std::filesystem::path& value, std::string help);
  Option& paths(std::string names, std::vector<std::filesystem::path>& values, std::string help);
  /// A default outside the limits stands for "not given", and is not shown.
  Option& count(std::string names, std::size_t& value, std::size_t least, std::size_t most,
                std::string help);
  Option& number(std::string names, double& value, double least, double most, std::string help);

  template <class Value>
  Option& choice(std::string names, Value& value, const Choices<Value>& choices, std::string help) {
    std::vector<std::string> words;
    std::string current;
    for (const auto& [word, meaning] : choices) {
      words.push_back(word);
      if (meaning == value) current = word;
    }
    return pick(std::move(names), words, current, std::move(help),
                [&value, choices](std::size_t index) { value = choices[index].second; });
  }

  /// For any other kind of value. `parse` stores the text's meaning, or returns false if it breaks
  /// the `rule`.
  Option& custom(std::string names, std::string value_name, std::string help, std::string rule,
                 std::function<bool(const std::string&)> parse);

  // Options that mean the same in every command that has them.
  Option& crop(std::optional<hal::Crop>& value);
  Option& json(bool& value);
  Option& seed(std::size_t& value);

  const std::deque<Option>& all() const { return options_; }

 private:
  Option& pick(std::string names, const std::vector<std::string>& words, std::string current,
               std::string help, std::function<void(std::size_t)> store);

  std::deque<Option> options_;
};

/// One of swathe's commands. Its members hold its arguments.
class Command {
 public:
  virtual ~Command() = default;

  virtual void declare(Options& options) = 0;

  /// Throws std::invalid_argument for bad input (exit status 2), and anything else for other
  /// failures (exit status 1).
  virtual void run() = 0;
};

}  // namespace swathe::ground
