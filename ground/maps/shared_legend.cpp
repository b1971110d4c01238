#include "ground/maps/shared_legend.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "ground/maps/class_names.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

using kernels::join_text;

/// False for what programs write where they have no name.
bool has_name(const Legend& legend, std::size_t label) {
  constexpr std::array kStandIns{"class ", "class #", "cluster ", "region ", "region #", "code "};
  if (label > legend.size()) return false;
  const std::string key = class_key(legend[label - 1].name);
  return !key.empty() && key != "unnamed" && std::ranges::none_of(kStandIns, [&](const char* noun) {
    return key == noun + std::to_string(label);
  });
}

bool has_any_name(const Legend& legend) {
  for (std::size_t label = 1; label <= legend.size(); ++label) {
    if (has_name(legend, label)) return true;
  }
  return false;
}

bool is_alphabetical(const LabelReader& map) {
  return map.header().other_fields.contains(kClassOrderField);
}

std::string some_names(const std::vector<std::string>& names) {
  constexpr std::size_t kMostShown = 5;
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), kMostShown); ++i)
    text.append(i == 0 ? "" : ", ").append(hal::in_quotes(names[i]));
  return names.size() > kMostShown ? join_text(text, " and ", names.size() - kMostShown, " more")
                                   : text;
}

}  // namespace

void SharedLegend::start_with(Legend legend, std::filesystem::path source) {
  legend_ = std::move(legend);
  first_ = std::move(source);
}

std::vector<std::string> SharedLegend::add(LabelReader& map) {
  const std::vector<std::size_t> counts = map.count();
  Legend own = stated_legend(map.header());
  own.resize(std::max(own.size(), highest_label(counts)));
  if (legend_.empty()) {
    legend_ = std::move(own);
    first_ = map.path();
    numbered_alike_ = !is_alphabetical(map);
    return {};
  }

  std::vector<std::string> warnings;
  std::vector<Label> shared = match_names(own, warnings);
  std::vector<std::size_t> named;
  std::vector<std::size_t> unnamed;
  for (std::size_t label = 1; label <= own.size(); ++label) {
    if (shared[label] == 0) (has_name(own, label) ? named : unnamed).push_back(label);
    numbered_alike_ = numbered_alike_ && (shared[label] == 0 || shared[label] == label);
  }
  numbered_alike_ = numbered_alike_ && !is_alphabetical(map);
  if (std::ranges::any_of(named, [&](std::size_t label) { return counts[label] > 0; }) ||
      !unnamed.empty()) {
    require_comparable(own, map);
  }

  bool by_number = false;
  for (const std::size_t label : unnamed) {
    const bool is_named_earlier = has_name(legend_, label);
    if (!numbered_alike_ && (is_named_earlier || std::ranges::count(shared, label) > 0)) {
      if (counts[label] == 0) continue;
      refuse_numbers(map, join_text("label ", label, " has no name, and the labels of ",
                                    first_.string(), " are numbered in another way"));
    }
    by_number = by_number || (is_named_earlier && counts[label] > 0);
    legend_.resize(std::max(legend_.size(), label));
    shared[label] = static_cast<Label>(label);
  }

  std::vector<std::string> added;
  for (const std::size_t label : named) {
    hal::ClassEntry& entry = own[label - 1];
    if (numbered_alike_ && label <= legend_.size() && !has_name(legend_, label)) {
      legend_[label - 1].name = entry.name;
      shared[label] = static_cast<Label>(label);
      by_number = by_number || counts[label] > 0;
      continue;
    }
    // A colour that came from the label would be another class's.
    if (entry.rgb == label_color(label)) entry.rgb.reset();
    shared[label] = append(entry, map);
    if (counts[label] > 0) added.push_back(entry.name);
  }

  for (std::size_t label = 1; label <= own.size(); ++label) {
    if (shared[label] == 0) continue;
    if (shared[label] != label) numbered_alike_ = false;
    auto& rgb = legend_[shared[label] - 1].rgb;
    if (!rgb && (shared[label] == label || own[label - 1].rgb != label_color(label)))
      rgb = own[label - 1].rgb;
  }
  if (by_number) {
    warnings.push_back(join_text("its classes are matched with those of ", first_.string(),
                                 " by number, since only one of the two names them"));
  }
  if (!added.empty()) {
    warnings.push_back(join_text("the legend of ", first_.string(), " lacks ", some_names(added),
                                 "; each name is a class of its own"));
  }
  if (const auto& classes = map.header().classes; !classes.empty() && counts[0] > 0) {
    const auto is_zero = [&](const hal::ClassEntry& entry) {
      return !entry.name.empty() && class_key(entry.name) == class_key(classes[0].name);
    };
    if (std::ranges::any_of(legend_, is_zero)) {
      warnings.push_back(join_text("its class ", hal::in_quotes(classes[0].name),
                                   " has label 0, so those pixels count as unlabelled"));
    }
  }
  map.renumber(std::move(shared));
  return warnings;
}

/// For each of a map's labels, that of the class with the same name so far, or 0.
std::vector<Label> SharedLegend::match_names(const Legend& own,
                                             std::vector<std::string>& warnings) const {
  const Legend earlier = legend();
  std::map<std::string, std::vector<Label>> by_key;
  for (std::size_t label = 1; label <= earlier.size(); ++label)
    by_key[envi_class_key(earlier[label - 1].name)].push_back(static_cast<Label>(label));
  by_key.erase("unnamed");

  const Legend later = completed(own, 0);
  std::vector<Label> shared(later.size() + 1);
  for (std::size_t label = 1; label <= later.size(); ++label) {
    const std::string& name = later[label - 1].name;
    const auto found = by_key.find(envi_class_key(name));
    if (found == by_key.end()) continue;
    const std::vector<Label>& alike = found->second;
    shared[label] = std::ranges::max(alike, {}, [&](Label other) {
      return std::pair(class_key(earlier[other - 1].name) == class_key(name), other == label);
    });
    const bool are_alike_here = std::ranges::all_of(alike, [&](Label other) {
      return other <= later.size() && envi_class_key(later[other - 1].name) == found->first;
    });
    if (alike.size() > 1 && (shared[label] != label || !are_alike_here)) {
      warnings.push_back(join_text("several classes of ", first_.string(), " have a name like ",
                                   hal::in_quotes(name), "; it is taken for label ",
                                   shared[label]));
    }
  }
  return shared;
}

/// Where only one side has names, they must be those of the other side's numbers.
void SharedLegend::require_comparable(const Legend& own, const LabelReader& map) const {
  const bool is_named_here = has_any_name(own);
  if (is_named_here == has_any_name(legend_)) return;
  const Legend& named = is_named_here ? own : legend_;
  const Legend& numbered = is_named_here ? legend_ : own;
  const bool lists_more = numbered.size() > named.size() &&
                          class_key(numbered.back().name) == join_text("class ", numbered.size());
  if (numbered_alike_ && !lists_more) return;
  std::vector<std::string> names;
  for (const hal::ClassEntry& entry : named) names.push_back(entry.name);
  refuse_numbers(
      map, join_text("nothing shows which of the ", numbered.size(), " unnamed classes of ",
                     (is_named_here ? first_ : map.path()).string(), " are ", some_names(names),
                     " of ", (is_named_here ? map.path() : first_).string()));
}

void SharedLegend::refuse_numbers(const LabelReader& map, const std::string& cause) const {
  hal::refuse_file(map.path(), cause + "; name them with swathe convert --class-names");
}

Label SharedLegend::append(hal::ClassEntry entry, const LabelReader& map) {
  legend_.push_back(std::move(entry));
  if (legend_.size() >= kernels::kUnknown)
    hal::refuse_file(map.path(), "makes more than 65534 classes");
  return static_cast<Label>(legend_.size());
}

}  // namespace swathe::ground
