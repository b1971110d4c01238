#include "ground/formats/class_list.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <optional>
#include <set>

#include "ground/maps/class_names.hpp"
#include "ground/maps/shared_legend.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

/// How R, pandas, databases and spreadsheets write an empty cell.
bool marks_no_class(std::string_view name) {
  constexpr auto kMarks = std::to_array<std::string_view>(
      {"NA", "<NA>", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"});
  return std::ranges::count(kMarks, name) > 0;
}

std::optional<double> class_number(std::string key) {
  if (key.ends_with(",0") || key.ends_with(",00")) key.erase(key.rfind(','));
  return hal::parse_number(key);
}

std::string unlabelled_warning(std::string_view name) {
  return "what has the class " + hal::in_quotes(name) + " is left unlabelled";
}

}  // namespace

std::string heading_key(std::string_view heading) {
  std::string key = hal::lower_case(heading);
  std::erase_if(key, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return key;
}

hal::CsvColumn class_column(std::string_view class_field) {
  if (class_field.empty()) return {{"classname", "class", "label", "name", "category"}};
  hal::CsvColumn column{{hal::lower_case(class_field), heading_key(class_field)}};
  std::erase(column.headings, "");  // That is the key of every heading in another script.
  return column;
}

hal::CubeHeader ClassNumbers::header_like(const hal::CubeHeader& image) const {
  hal::CubeHeader header =
      hal::classification_header(image.lines, image.format.samples, legend, image.georeference);
  if (legend.empty()) {
    header.classes.clear();
  } else {
    header.other_fields[kClassOrderField] = "alphabetical";
  }
  return header;
}

std::size_t ClassList::add(std::string_view text) {
  if (const auto seen = by_spelling_.find(text); seen != by_spelling_.end()) return seen->second;
  const auto [entry, is_new] = by_key_.try_emplace(class_key(text), names_.size());
  if (is_new) names_.emplace_back(text);
  if (names_.size() >= kernels::kUnknown) hal::refuse_file(file_, "has more than 65534 classes");
  return by_spelling_[std::string(text)] = entry->second;
}

ClassNumbers ClassList::number() const {
  ClassNumbers numbers{std::vector<Label>(names_.size())};
  if (!take_as_labels(numbers)) take_as_names(numbers);
  return numbers;
}

bool ClassList::take_as_labels(ClassNumbers& numbers) const {
  std::vector<std::optional<double>> values(names_.size());
  std::set<double> distinct;
  for (const auto& [key, index] : by_key_) {
    if (marks_no_class(names_[index]) || key == "none" || key == "-") continue;
    const auto& value = values[index] = class_number(key);
    if (!value || *value != std::floor(*value) || *value > kernels::kUnknown) return false;
    distinct.insert(*value);
  }
  if (distinct.empty()) return false;
  if (distinct == std::set<double>{-1, 1}) {
    hal::refuse_file(file_,
                     "has the classes -1 and 1, and a negative label may be a class or mark none; "
                     "number the classes from 1, or give them names");
  }
  for (std::size_t index = 0; index < names_.size(); ++index) {
    const double value = values[index].value_or(-1);
    if (value > 0) {
      numbers.labels[index] = static_cast<Label>(value);
    } else {
      numbers.warnings.push_back(
          unlabelled_warning(names_[index]) +
          (value == 0 ? ", since labels count from 1; if 0 is a class, add 1 to each, or use names"
                      : ""));
    }
  }
  return true;
}

void ClassList::take_as_names(ClassNumbers& numbers) const {
  std::map<std::string, std::size_t> alike_in_envi;
  for (const std::string& name : names_) ++alike_in_envi[envi_class_key(name)];
  std::optional<std::size_t> a_number;
  std::optional<std::size_t> a_word;
  for (const auto& [key, index] : by_key_) {
    const std::string& name = names_[index];
    if (marks_no_class(name)) {
      numbers.warnings.push_back(unlabelled_warning(name));
      continue;
    }
    (class_number(key) ? a_number : a_word) = index;
    const bool would_merge = alike_in_envi[envi_class_key(name)] > 1;
    numbers.legend.push_back({would_merge ? with_wide_punctuation(name) : name});
    numbers.labels[index] = static_cast<Label>(numbers.legend.size());
  }
  numbers.legend = completed(std::move(numbers.legend), 0);

  if (a_number && a_word) {
    numbers.warnings.push_back(kernels::join_text(
        "its classes mix numbers with names such as ", hal::in_quotes(names_[*a_word]), ", so ",
        hal::in_quotes(names_[*a_number]), " is taken as a name too, and not as a label"));
  }
  std::set<std::size_t> told;
  for (const auto& [spelling, index] : by_spelling_) {
    if (spelling == names_[index] || !told.insert(index).second) continue;
    numbers.warnings.push_back(kernels::join_text(hal::in_quotes(names_[index]), " and ",
                                                  hal::in_quotes(spelling), " are one class"));
  }
}

}  // namespace swathe::ground
