#include "pipeline/model/preview_codebook.hpp"

#include <algorithm>
#include <numeric>

namespace swathe::pipeline {

using kernels::Matrix;

Matrix<float> preview_codebook(const Model& model) {
  const std::vector<FittedStage>& stages = model.tiers.front().stages;
  const auto stage = std::ranges::find(stages, kPreviewStage, &FittedStage::name);
  kernels::require(stage != stages.end(), "the model has no stage '", kPreviewStage, "'");
  const auto codes = stage->array("codes");
  const auto mean = stage->array("mean");
  const auto weights = stage->array("weights");
  Matrix<float> codebook(codes.rows, weights.rows);
  for (std::size_t code = 0; code < codes.rows; ++code) {
    for (std::size_t band = 0; band < weights.rows; ++band) {
      codebook(code, band) = std::inner_product(codes.row(code), codes.row(code + 1),
                                                weights.row(band), mean(band, 0));
    }
  }
  return codebook;
}

std::size_t binned_bands(const Model& model) {
  return model.tiers.front().stages.front().array("mean").rows;
}

std::vector<double> binned_wavelengths_nm(const Model& model) {
  const auto binning =
      static_cast<std::size_t>(model.tiers.front().stages.front().setting("binning", 1));
  const std::span<const double> bands = model.bands.wavelengths_nm;
  std::vector<double> centres;
  for (std::size_t first = 0; first < bands.size(); first += binning) {
    const auto bin = bands.subspan(first, std::min(binning, bands.size() - first));
    centres.push_back(std::reduce(bin.begin(), bin.end()) / static_cast<double>(bin.size()));
  }
  return centres;
}

}  // namespace swathe::pipeline
