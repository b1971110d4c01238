#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace swathe::ground {

/// A command's result: named values in order, for a person or as JSON.
class Report {
 public:
  /// Null, a truth value, a number, text, a list or a report.
  struct Value;
  using List = std::vector<Value>;
  using Fields = std::vector<std::pair<std::string, Value>>;

  Report& add(std::string key, Value value);
  Report& add_all(const Report& other);

  /// Prints one line of JSON, or "key  value" lines and tables, on standard output.
  void print(bool as_json) const;

  /// Indented, for a file.
  std::string json() const;
  /// On one line, for a log.
  std::string json_line() const;

 private:
  Fields fields_;
};

struct Report::Value {
  std::variant<std::nullptr_t, bool, std::uint64_t, double, std::string, List, Fields> held;

  Value(std::nullptr_t = nullptr) {}
  Value(bool truth) : held(truth) {}
  Value(std::integral auto count) : held(static_cast<std::uint64_t>(count)) {}
  Value(double number) : held(number) {}
  Value(const char* text) : held(std::string(text)) {}
  Value(std::string_view text) : held(std::string(text)) {}
  Value(std::string text) : held(std::move(text)) {}
  Value(const std::filesystem::path& path) : held(path.string()) {}
  Value(const Report& report) : held(report.fields_) {}
  template <class Item>
  Value(const std::optional<Item>& item) : Value(item ? Value(*item) : Value()) {}
  template <class Item>
  Value(const std::vector<Item>& items) : held(List(items.begin(), items.end())) {}
};

std::string fixed(double value, int decimals);

/// Rows of cells in aligned columns: numbers to the right, text to the left.
std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         std::string_view indent = "");

}  // namespace swathe::ground
