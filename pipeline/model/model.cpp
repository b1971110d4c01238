#include "pipeline/model/model.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <stdexcept>

namespace swathe::pipeline {
namespace {

using kernels::require;

constexpr std::size_t kMostTiers = 16;
constexpr std::size_t kMostStages = 64;

void require_finite(const FittedStage& stage) {
  for (const auto& [key, array] : stage.arrays) {
    const auto* floats = std::get_if<kernels::Matrix<float>>(&array);
    require(
        floats == nullptr ||
            std::ranges::all_of(floats->flat(), [](float value) { return std::isfinite(value); }),
        "the array '", key, "' of the stage '", stage.name, "' is not finite");
  }
}

/// Calibrations of one camera differ a little. Half a band apart, a band is another band.
double tolerance_nm(const std::vector<double>& wavelengths_nm) {
  constexpr double kLeastNm = 1;
  if (wavelengths_nm.size() < 2) return kLeastNm;
  const auto [shortest, longest] = std::ranges::minmax(wavelengths_nm);
  return std::max(kLeastNm,
                  (longest - shortest) / static_cast<double>(wavelengths_nm.size() - 1) / 2);
}

}  // namespace

void require_well_formed(const Model& model) {
  require(model.bands.count >= 1 && (model.bands.wavelengths_nm.empty() ||
                                     model.bands.wavelengths_nm.size() == model.bands.count),
          "the model has ", model.bands.count, " bands and ", model.bands.wavelengths_nm.size(),
          " wavelengths");
  require(model.legend.size() < kernels::kUnknown, "the legend has ", model.legend.size(),
          " classes; the limit is ", kernels::kUnknown - 1);
  require(!model.tiers.empty() && model.tiers.size() <= kMostTiers, "the model has ",
          model.tiers.size(), " tiers; the limits are 1 and ", kMostTiers);
  for (const Tier& tier : model.tiers) {
    require(tier.stages.size() <= kMostStages, "the tier '", tier.name, "' has ",
            tier.stages.size(), " stages; the limit is ", kMostStages);
    std::ranges::for_each(tier.stages, require_finite);
    require(tier.accuracy >= 0 && tier.accuracy <= 1, "the tier '", tier.name,
            "' has no valid accuracy");
  }
}

void require_same_bands(const BandLayout& expected, const hal::SensorInfo& sensor) {
  require(sensor.format.bands == expected.count, "the model was made for ", expected.count,
          " bands, but these lines have ", sensor.format.bands);
  const double limit_nm = tolerance_nm(expected.wavelengths_nm);
  for (std::size_t band = 0;
       band < std::min(expected.wavelengths_nm.size(), sensor.wavelengths_nm.size()); ++band) {
    if (std::abs(sensor.wavelengths_nm[band] - expected.wavelengths_nm[band]) <= limit_nm) continue;
    std::ostringstream message;
    message << "the model was made for other bands: band " << band + 1 << " was at "
            << expected.wavelengths_nm[band] << " nm and is at " << sensor.wavelengths_nm[band]
            << " nm here; they may differ by " << limit_nm << " nm";
    throw std::invalid_argument(message.str());
  }
}

}  // namespace swathe::pipeline
