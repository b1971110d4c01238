#include "config/tier.hpp"

#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::config {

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

}  // namespace swathe::config
