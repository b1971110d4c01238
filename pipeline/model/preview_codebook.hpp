#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "pipeline/model/model.hpp"

namespace swathe::pipeline {

inline constexpr std::string_view kPreviewStage = "preview";
/// With no data, a pixel's label then fits in a byte.
inline constexpr std::size_t kPreviewCodes = 254;

/// A full spectrum for each code. Throws std::invalid_argument if the model has no preview.
kernels::Matrix<float> preview_codebook(const Model& model);

/// The bands of the products' spectra.
std::size_t binned_bands(const Model& model);
/// Their centres. Empty if unknown.
std::vector<double> binned_wavelengths_nm(const Model& model);

}  // namespace swathe::pipeline
