#include "hal/formats/band_names.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

constexpr std::string_view kNameDigits = "0123456789";

/// A number in a name, with the text on each side as far as the next number.
struct NamedNumber {
  std::string_view before;
  std::string_view digits;
  std::string_view after;

  /// A comma is a decimal mark, except in nanometres such as 1,250.
  double nanometres(double per_unit) const {
    std::string text(digits);
    if (per_unit == 1 && text.find(',') == 1) text.erase(1, 1);
    std::ranges::replace(text, ',', '.');
    return std::round(parse_number(text).value_or(0) * per_unit * 1e9) / 1e9;
  }

  /// Nanometres in the unit that follows, or 0.
  double unit() const {
    const std::string_view word =
        after.substr(std::min(after.find_first_not_of(" _"), after.size()));
    if (word.starts_with("nm") || word.starts_with("nanomet")) return 1;
    for (const std::string_view micrometres : {"um", "µm", "μm", "micro"}) {
      if (word.starts_with(micrometres)) return 1e3;
    }
    return 0;
  }
};

std::vector<NamedNumber> numbers_in_name(std::string_view name) {
  std::vector<NamedNumber> numbers;
  for (std::size_t at = 0; (at = name.find_first_of(kNameDigits)) != std::string_view::npos;) {
    std::string_view digits = name.substr(at, name.find_first_not_of("0123456789.,", at) - at);
    digits = digits.substr(0, digits.find_last_of(kNameDigits) + 1);
    const std::string_view before = name.substr(0, at);
    name.remove_prefix(at + digits.size());
    numbers.push_back({trimmed(before), digits, name.substr(0, name.find_first_of(kNameDigits))});
  }
  return numbers;
}

bool is_optical(double nanometres) {
  return nanometres >= 200 && nanometres <= 20000;
}

std::optional<double> wavelength_with_unit(const std::vector<NamedNumber>& numbers, double band) {
  std::optional<double> found;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const double unit = numbers[i].unit();
    const double value = numbers[i].nanometres(unit);
    if (!is_optical(value)) continue;  // Such as the band's width.
    const std::string_view link = numbers[i].before;
    const bool ends_range = i > 0 && (link == "-" || link == "–" || link == "to") &&
                            is_optical(numbers[i - 1].nanometres(unit)) &&
                            numbers[i - 1].nanometres(1) != band;
    if (ends_range || std::abs(found.value_or(value) - value) > 1) return std::nullopt;
    found = value;
  }
  return found;
}

/// "450.5", "wl_450.5", or "Band 1 (0.4505)" as GDAL writes it where it knows no units.
std::optional<double> wavelength_without_unit(const std::vector<NamedNumber>& numbers) {
  if (numbers.empty()) return std::nullopt;
  const NamedNumber& last = numbers.back();
  const bool is_alone =
      numbers.size() == 1 && trimmed(last.after).empty() &&
      (last.before.empty() || last.before.starts_with("wl") || last.before.starts_with("wavel"));
  if (!is_alone && !(last.before.ends_with('(') && trimmed(last.after) == ")")) return std::nullopt;
  const double large = last.nanometres(1e3);
  const bool is_micrometres = large < 2600 && (large < 1000 || last.digits.size() > 1);
  const double value = is_micrometres ? large : last.nanometres(1);
  return value >= 300 && value < 2600 ? std::optional(value) : std::nullopt;
}

}  // namespace

std::vector<double> wavelengths_in_names(const std::vector<std::string_view>& names) {
  constexpr std::size_t kMostCharacters = 400;
  constexpr double kEarliestYear = 1800;
  std::vector<double> centres;
  bool lacks_units = false;
  for (const std::string_view name : names) {
    if (name.size() > kMostCharacters) return {};
    const std::string lower = lower_case(name);
    const std::vector<NamedNumber> numbers = numbers_in_name(lower);
    auto centre = wavelength_with_unit(numbers, static_cast<double>(centres.size() + 1));
    lacks_units = lacks_units || !centre;
    if (!centre) centre = wavelength_without_unit(numbers);
    if (!centre) return {};
    centres.push_back(*centre);
  }
  const auto is_year = [](double value) {
    return value >= kEarliestYear && value == std::floor(value);
  };
  if (lacks_units && (centres.size() < 3 || std::ranges::all_of(centres, is_year))) return {};
  return centres;
}

}  // namespace swathe::hal
