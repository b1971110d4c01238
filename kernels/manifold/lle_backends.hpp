#pragma once

#include <cmath>
#include <cstddef>

#include "kernels/core/dispatch.hpp"
#include "kernels/manifold/lle.hpp"

namespace swathe::kernels {

/// Pixels, and the anchors that each is to be rebuilt from.
struct Patches {
  MatrixView<const float> anchors;
  MatrixView<const float> pixels;
  MatrixView<const std::int32_t> nearest;
};

/// One pixel's small linear system. `Value` is a number of type `Real`, or a vector of them with a
/// pixel to a lane. Its entries are `stride` apart, so that GPU threads can interleave theirs.
template <class Real, class Value = Real>
struct PatchSystem {
  Value* memory;
  std::size_t stride;
  unsigned order;

  SWATHE_HOST_DEVICE static std::size_t entries(std::size_t order) {
    return order + order * (order + 1) / 2;
  }
  SWATHE_HOST_DEVICE Value& weight(unsigned i) const { return memory[i * stride]; }
  SWATHE_HOST_DEVICE Value& lower(unsigned i, unsigned j) const {
    return memory[(order + i * (i + 1) / 2 + j) * stride];
  }

  /// `offset(i, feature)` is neighbour i's difference from the pixel.
  template <class Offset>
  SWATHE_HOST_DEVICE void solve(std::size_t features, const Offset& offset) const {
    for (unsigned i = 0; i < order; ++i) {
      for (unsigned j = 0; j <= i; ++j) lower(i, j) = Value{};
    }
    for (std::size_t feature = 0; feature < features; ++feature) {
      for (unsigned i = 0; i < order; ++i) {
        const Value own = weight(i) = offset(i, feature);
        for (unsigned j = 0; j <= i; ++j) lower(i, j) += own * weight(j);
      }
    }
    regularise();
    factorise();
    substitute();
  }

 private:
  /// Scaling to a trace of 1 changes no weight, and keeps every later step in range.
  SWATHE_HOST_DEVICE void regularise() const {
    constexpr Real kRidge = 1e-3;
    constexpr Real kNegligibleTrace = 1e-30;
    Value trace{};
    for (unsigned i = 0; i < order; ++i) trace += lower(i, i);
    const Value scale = trace > kNegligibleTrace ? Real{1} / trace : Value{};
    for (unsigned i = 0; i < order; ++i) {
      for (unsigned j = 0; j <= i; ++j) lower(i, j) *= scale;
      lower(i, i) += kRidge;
    }
  }

  /// L * D * L^T in place, with the reciprocals of D on the diagonal.
  SWATHE_HOST_DEVICE void factorise() const {
    for (unsigned i = 0; i < order; ++i) {
      Value pivot = lower(i, i);
      for (unsigned j = 0; j < i; ++j) {
        Value entry = lower(i, j);
        for (unsigned k = 0; k < j; ++k) entry -= weight(k) * lower(j, k);
        weight(j) = entry;
        lower(i, j) = entry * lower(j, j);
        pivot -= entry * lower(i, j);
      }
      lower(i, i) = Real{1} / pivot;
    }
  }

  /// Solves for a right-hand side of ones, and scales the weights to a sum of 1.
  SWATHE_HOST_DEVICE void substitute() const {
    for (unsigned i = 0; i < order; ++i) {
      Value entry = Value{} + Real{1};
      for (unsigned j = 0; j < i; ++j) entry -= lower(i, j) * weight(j);
      weight(i) = entry;
    }
    Value sum{};
    for (unsigned i = order; i-- > 0;) {
      Value entry = weight(i) * lower(i, i);
      for (unsigned j = i + 1; j < order; ++j) entry -= lower(j, i) * weight(j);
      sum += weight(i) = entry;
    }
    for (unsigned i = 0; i < order; ++i) weight(i) /= sum;
  }
};

/// What fitting does with a pixel's weights. The lowest eigenvalues are tiny, so it uses double.
struct StoreWeights {
  using Real = double;
  MatrixView<double> weights;

  SWATHE_HOST_DEVICE void operator()(std::size_t pixel, const PatchSystem<Real>& system) const {
    for (unsigned i = 0; i < system.order; ++i) weights(pixel, i) = system.weight(i);
  }
};

/// What a flight does with them. The ridge keeps the condition under 1,001, so float is enough.
struct BlendCoordinates {
  using Real = float;
  MatrixView<const std::int32_t> nearest;
  MatrixView<const float> anchor_coordinates;
  MatrixView<float> coordinates;

  SWATHE_HOST_DEVICE void operator()(std::size_t pixel, const PatchSystem<Real>& system) const {
    for (std::size_t d = 0; d < coordinates.cols; ++d) {
      float sum = 0;
      for (unsigned i = 0; i < system.order; ++i) {
        sum = std::fma(system.weight(i), anchor_coordinates(nearest(pixel, i), d), sum);
      }
      coordinates(pixel, d) = sum;
    }
  }
};

std::size_t blend_scratch_bytes(OnCpu, const Executor& exec, std::size_t neighbors);
std::size_t blend_scratch_bytes(OnCuda, const Executor& exec, std::size_t neighbors);

/// Solves each pixel's system and hands it to `use`, which is one of the two above.
template <class Use>
void solve_patches(OnCpu, Executor& exec, const Patches& patches, const Use& use);
template <class Use>
void solve_patches(OnCuda, Executor& exec, const Patches& patches, const Use& use);

}  // namespace swathe::kernels
