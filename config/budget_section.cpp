#include "config/sections.hpp"

namespace swathe::config {

void read_budget(Settings& settings, Budget& budget) {
  settings.count("budget.memory_mib", budget.memory_mib, 1, 1U << 24U);
  settings.limit("budget.latency_ms", budget.latency_ms, 0.001, 1e9);
  settings.limit("budget.power_w", budget.power_w, 0.001, 1e5);
}

}  // namespace swathe::config
