#include "ground/web/query.hpp"

#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {

const std::string& text_parameter(const WebRequest& request, const std::string& name) {
  const auto entry = request.query.find(name);
  kernels::require(entry != request.query.end(), name, " is missing");
  return entry->second;
}

std::uint64_t count_parameter(const WebRequest& request, const std::string& name,
                              std::uint64_t least, std::uint64_t most) {
  const auto value = hal::parse_count(text_parameter(request, name));
  kernels::require(value && *value >= least && *value <= most, name,
                   " must be a whole number from ", least, " to ", most);
  return *value;
}

double number_parameter(const WebRequest& request, const std::string& name, double least,
                        double most) {
  const auto value = hal::parse_number(text_parameter(request, name));
  kernels::require(value && *value >= least && *value <= most, name, " must be a number from ",
                   hal::format_number(least), " to ", hal::format_number(most));
  return *value;
}

}  // namespace swathe::ground
