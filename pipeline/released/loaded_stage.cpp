#include "pipeline/released/loaded_stage.hpp"

#include <stdexcept>

namespace swathe::pipeline {

const void* LoadedStage::address_of(const void* host) const {
  for (const auto& [key, array] : fitted_->arrays) {
    if (std::visit([&](const auto& matrix) { return matrix.flat().data() == host; }, array))
      return std::visit([](const auto& shared) -> const void* { return shared.data(); },
                        arrays_.at(key));
  }
  throw std::logic_error("a stage that is run through find_stage may load only its fitted arrays");
}

kernels::Conditioning conditioning_of(const LoadedStage& prepare) {
  const FittedStage& fitted = prepare.fitted();
  return {.dark = prepare.optional_array("dark"),
          .gain = prepare.optional_array("gain"),
          .scale = prepare.optional_array("scale").flat(),
          .offset = prepare.optional_array("offset").flat(),
          .bad_bands = prepare.optional_array<std::int32_t>("bad_bands").flat(),
          .saturation =
              static_cast<float>(fitted.setting("saturation", kernels::Conditioning{}.saturation)),
          .levels = prepare.optional_array("levels").flat(),
          .positions = prepare.optional_array("positions"),
          .binning = fitted.settings.contains("binning") ? fitted.count("binning") : 1,
          .unused_bins = prepare.optional_array<std::int32_t>("unused_bins").flat(),
          .normalisation = static_cast<kernels::Normalisation>(
              static_cast<int>(fitted.setting("normalisation", 0))),
          .pivot = static_cast<float>(fitted.setting("pivot", 0))};
}

}  // namespace swathe::pipeline
