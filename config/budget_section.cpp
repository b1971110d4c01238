#include "config/sections.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::config {

void read_budget(Settings& settings, Budget& budget) {
  settings.count("budget.memory_mib", budget.memory_mib, 1, 1U << 24U);
  settings.limit("budget.latency_ms", budget.latency_ms, 0.001, 1e9);
  settings.limit("budget.power_w", budget.power_w, 0.001, 1e5);
  settings.number("budget.power_window_s", budget.power_window_s, 1, 1e5);
  settings.limit("budget.temperature_c", budget.temperature_c, -50, 200);
  settings.limit("budget.energy_j", budget.energy_j, 0.001, 1e12);
  settings.limit("budget.duration_s", budget.duration_s, 0.001, 1e9);
  settings.text("budget.tier", budget.tier);
}

std::string change_limit(Budget& budget, std::string_view assignment) {
  const std::string full =
      (assignment.starts_with("budget.") ? "" : "budget.") + std::string(assignment);
  const std::vector<std::string_view> parts = hal::split(full, "=");
  kernels::require(parts.size() == 2 && !parts[1].empty(), hal::in_quotes(assignment),
                   " must be KEY=VALUE, such as power_w=10");
  kernels::require(parts[0] != "budget.memory_mib" && parts[0] != "budget.tier", parts[0],
                   " is not a limit that can change in flight");
  Settings settings({}, std::span(&full, 1));
  read_budget(settings, budget);
  settings.require_known_keys();
  return std::string(parts[0]);
}

}  // namespace swathe::config
