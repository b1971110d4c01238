#include "pipeline/model/fitted_stage.hpp"

#include <cmath>

namespace swathe::pipeline {

using kernels::require;

double FittedStage::setting(std::string_view key) const {
  const auto entry = settings.find(key);
  require(entry != settings.end() && std::isfinite(entry->second), "it lacks the setting '", key,
          "'");
  return entry->second;
}

std::size_t FittedStage::count(std::string_view key, std::size_t most) const {
  const double value = setting(key);
  require(value >= 1 && value <= static_cast<double>(most) && value == std::floor(value),
          "its setting '", key, "' must be a whole number from 1 to ", most);
  return static_cast<std::size_t>(value);
}

std::size_t FittedStage::array_bytes() const {
  std::size_t bytes = 0;
  for (const auto& [key, values] : arrays) {
    bytes += std::visit([](const auto& matrix) { return matrix.flat().size_bytes(); }, values);
  }
  return bytes;
}

}  // namespace swathe::pipeline
