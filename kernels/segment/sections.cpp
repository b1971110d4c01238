#include "kernels/segment/sections.hpp"

#include <algorithm>

#include "kernels/core/require.hpp"
#include "kernels/segment/dissimilarity.hpp"

namespace swathe::kernels {

MergeRules merge_rules(Criterion criterion, double threshold, double spectral_weight) {
  require(spectral_weight >= 0 && spectral_weight <= 1, "the spectral weight must be from 0 to 1");
  require(threshold >= 0, "the threshold must not be negative");
  const auto as_cost = [&](double value) {
    return cost_is_squared(criterion) ? value * value : value;
  };
  return {criterion, static_cast<float>(std::min<double>(as_cost(threshold), kLargestCost)),
          static_cast<float>(as_cost(spectral_weight))};
}

void require_image(const ImageView& image) {
  constexpr std::size_t kMostPixels = std::size_t{1} << 29U;
  require(image.pixels.size() > 0 && image.pixels.rows == image.lines * image.samples,
          "the image needs at least one band, and a row for each of its pixels");
  require(image.pixels.rows <= kMostPixels, "the image has ", image.pixels.rows,
          " pixels; the limit is ", kMostPixels);
}

}  // namespace swathe::kernels
