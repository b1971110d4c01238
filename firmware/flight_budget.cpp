#include "firmware/flight_budget.hpp"

#include "config/tier.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {

pipeline::GovernorSettings governor_settings(const config::Budget& budget,
                                             const pipeline::Model& model,
                                             const hal::MeterInfo& meters) {
  kernels::require(
      meters.prior.source != hal::EnergySource::absent || !(budget.power_w || budget.energy_j),
      budget.power_w ? "budget.power_w" : "budget.energy_j",
      " cannot be held while power.meter is none");
  return {static_cast<const pipeline::Limits&>(budget), config::find_tier(budget.tier, model)};
}

}  // namespace swathe::firmware
