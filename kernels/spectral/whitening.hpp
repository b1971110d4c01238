#pragma once

#include <cstddef>

#include "kernels/spectral/projection.hpp"
#include "kernels/spectral/statistics.hpp"

/// Both fits refuse fewer pixels than bands and more components than bands, and warn under 20
/// pixels a band. A constant band gets zero weights, and components beyond the bands that vary are
/// zero. The largest weight of each component is positive, so that back ends agree in sign.
namespace swathe::kernels {

/// Above 0 and at most 1.
struct VarianceShare {
  double value = 1;
};

/// Job: the leading principal components, as unit vectors.
Projection fit_pca(Executor& exec, const BandStatistics& statistics, std::size_t components);

/// Job: the fewest principal components that hold the given share of the variance.
Projection fit_pca(Executor& exec, const BandStatistics& statistics, VarianceShare share);

/// What to do with a band that varies but has no noise, such as a line counter. Kept, it takes
/// over the first component, so training drops it: zero weights, with a warning. Nothing is dropped
/// from a cube that has no noise at all.
enum class NoiselessBands { keep, drop };

/// Job: the minimum noise fraction transform (Green et al. 1988). Components come in falling order
/// of signal to noise, and have unit noise.
Projection fit_mnf(Executor& exec, const BandStatistics& statistics, std::size_t components,
                   NoiselessBands noiseless = NoiselessBands::keep);

}  // namespace swathe::kernels
