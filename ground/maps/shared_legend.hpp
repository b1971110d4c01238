#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ground/maps/labels.hpp"

namespace swathe::ground {

/// The field of an ENVI header that marks a map whose source had names but no numbers.
inline constexpr const char* kClassOrderField = "class order";

/// Gives each class one label in all the maps of a command. The first map keeps its labels.
///
/// A class with a name is matched by that name, and is a new class if no earlier map has it. A
/// class without one, or with a stand-in such as "Class 3", is matched by its number. That is
/// refused where the maps show that they are not numbered alike.
class SharedLegend {
 public:
  /// Takes the place of the first map. `source` is named in warnings.
  void start_with(Legend legend, std::filesystem::path source);

  /// Makes `map` read with the shared labels. Gives warnings about it.
  std::vector<std::string> add(LabelReader& map);

  /// Each entry has a name and a colour.
  Legend legend() const { return completed(legend_, 0); }

 private:
  std::vector<Label> match_names(const Legend& own, std::vector<std::string>& warnings) const;
  void require_comparable(const Legend& own, const LabelReader& map) const;
  [[noreturn]] void refuse_numbers(const LabelReader& map, const std::string& cause) const;
  Label append(hal::ClassEntry entry, const LabelReader& map);

  Legend legend_;
  std::filesystem::path first_;
  bool numbered_alike_ = true;  ///< As far as the maps so far show.
};

}  // namespace swathe::ground
