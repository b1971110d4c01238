#pragma once

#include <string>

// Measured figures as people read them: three digits at most, and a unit that suits.
namespace swathe::firmware {

std::string rounded_text(double value);
std::string duration_text(double seconds);
std::string size_text(double bytes);
std::string bit_rate_text(double bit_s);

}  // namespace swathe::firmware
