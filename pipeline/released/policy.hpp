#pragma once

#include <cstddef>

#include "pipeline/governor/policy.hpp"

namespace swathe::pipeline {

inline Utilisation strain_of(const Limits& limits, const LoadForecast& forecast, std::size_t tier) {
  return utilisation_of(limits, forecast, tier);
}

inline Decision choose_duty(const Limits& limits, const LoadForecast& forecast, std::size_t tier,
                            const Workload& workload) {
  return choose_action(limits, forecast, tier, workload);
}

}  // namespace swathe::pipeline
