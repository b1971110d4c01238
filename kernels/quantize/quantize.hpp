#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/core/executor.hpp"

namespace swathe::kernels {

/// As many as there are labels.
inline constexpr std::size_t kMostCodes = kUnknown - 1;

/// How a cluster's principal component is found.
enum class ComponentMethod {
  automatic,   ///< Whichever is faster for the number of features.
  covariance,  ///< From the cluster's covariance matrix.
  iteration,   ///< By EM iteration on the samples (Roweis 1998), with no matrix.
};

struct QuantizeParams {
  std::size_t codes = 256;
  std::size_t iterations = 10;  ///< Lloyd's, at most; they stop once no sample changes its code.
  ComponentMethod component = ComponentMethod::automatic;
};

struct Quantization {
  Matrix<float> codebook;           ///< A row for each code.
  std::vector<std::int32_t> codes;  ///< Each sample's nearest row of the codebook, from 0.
  double mean_squared_error = 0;    ///< For each value, so divided by samples * features.
};

/// Job: builds a codebook by splitting the cluster with the largest squared error across its
/// principal component until there are enough, then refines it by Lloyd's iterations. There is no
/// randomness. With fewer distinct samples than codes, it warns and gives a shorter codebook.
///
/// To code other samples, call find_neighbors on the codebook with k = 1.
Quantization quantize(Executor& exec, MatrixView<const float> samples, QuantizeParams params = {});

}  // namespace swathe::kernels
