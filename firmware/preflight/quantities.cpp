#include "firmware/preflight/quantities.hpp"

#include <cmath>
#include <initializer_list>

#include "hal/text/text.hpp"

namespace swathe::firmware {
namespace {

struct Unit {
  const char* name;
  double size;
};

/// `units` run from the smallest.
std::string in_best_unit(double value, std::initializer_list<Unit> units) {
  Unit best = *units.begin();
  for (const Unit& unit : units) {
    if (value >= unit.size) best = unit;
  }
  return rounded_text(value / best.size) + " " + best.name;
}

}  // namespace

std::string rounded_text(double value) {
  if (value >= 100) return std::to_string(std::llround(value));
  const double scale = value >= 10 ? 10 : 100;
  return hal::format_number(std::round(value * scale) / scale);
}

std::string duration_text(double seconds) {
  return in_best_unit(seconds, {{"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}});
}

std::string size_text(double bytes) {
  return in_best_unit(bytes, {{"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}});
}

std::string bit_rate_text(double bit_s) {
  return in_best_unit(bit_s, {{"bit/s", 1}, {"kbit/s", 1e3}, {"Mbit/s", 1e6}});
}

}  // namespace swathe::firmware
