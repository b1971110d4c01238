#pragma once

#include <string_view>
#include <vector>

namespace swathe::hal {

/// The wavelengths in nanometres that names such as "Band 3 (450.5 Nanometers)" or "0.45 um" give.
/// Empty unless every name gives one. A range, a band's number and a year are no wavelengths.
std::vector<double> wavelengths_in_names(const std::vector<std::string_view>& names);

}  // namespace swathe::hal
