#include "firmware/orders.hpp"

#include "hal/storage/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using kernels::require;

std::optional<std::size_t> find_tier(const std::string& word, const pipeline::Model& model) {
  if (word == "auto") return {};
  std::string names;
  for (std::size_t tier = 0; tier < model.tiers.size(); ++tier) {
    if (word == model.tiers[tier].name || word == std::to_string(tier)) return tier;
    names += ", " + hal::printable(model.tiers[tier].name);
  }
  throw std::invalid_argument(kernels::join_text(
      "budget.tier is ", hal::in_quotes(word), "; it must be a number from 0 to ",
      model.tiers.size() - 1, ", or one of auto", names));
}

}  // namespace

pipeline::Orders orders_of(const config::Budget& budget, const pipeline::Model& model,
                           const hal::MeterInfo& meters) {
  require(meters.prior.source != hal::EnergySource::absent || !(budget.power_w || budget.energy_j),
          budget.power_w ? "budget.power_w" : "budget.energy_j",
          " cannot be held while power.meter is none");
  return {static_cast<const pipeline::Limits&>(budget), find_tier(budget.tier, model)};
}

}  // namespace swathe::firmware
