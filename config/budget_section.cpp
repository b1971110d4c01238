#include "config/sections.hpp"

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

}  // namespace swathe::config
