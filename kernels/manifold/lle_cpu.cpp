#include <algorithm>
#include <type_traits>

#include "kernels/core/parallel.hpp"
#include "kernels/core/simd.hpp"
#include "kernels/manifold/lle_backends.hpp"

namespace swathe::kernels {
namespace {

constexpr std::size_t kBatchPixels = 256;

using Doubles = double __attribute__((vector_size(sizeof(simd::Floats))));

template <class Real>
using Lanes = std::conditional_t<std::is_same_v<Real, float>, simd::Floats, Doubles>;

template <class Real>
struct Workspace {
  MatrixView<Lanes<Real>> systems;  // One for each thread, on cache lines of its own.

  Workspace(BumpAllocator& allocator, std::size_t threads, std::size_t neighbors)
      : systems(allocator.take<Lanes<Real>>(threads,
                                            round_up(PatchSystem<Real>::entries(neighbors), 8))) {}
};

/// Solves a vector of pixels from `first` on. Lanes from `end` on repeat the last pixel.
template <class Use, class Real = typename Use::Real>
void solve_lanes(const Patches& patches, std::size_t first, std::size_t end, Lanes<Real>* memory,
                 const Use& use) {
  constexpr std::size_t kLanes = sizeof(Lanes<Real>) / sizeof(Real);
  const auto order = static_cast<unsigned>(patches.nearest.cols);
  const PatchSystem<Real, Lanes<Real>> system{memory, 1, order};
  system.solve(patches.pixels.cols, [&](unsigned i, std::size_t feature) {
    Lanes<Real> anchors{};
    Lanes<Real> pixels{};
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const std::size_t pixel = std::min(first + lane, end - 1);
      anchors[lane] = patches.anchors(patches.nearest(pixel, i), feature);
      pixels[lane] = patches.pixels(pixel, feature);
    }
    return anchors - pixels;
  });
  for (std::size_t lane = 0; lane < kLanes && first + lane < end; ++lane) {
    use(first + lane, {reinterpret_cast<Real*>(memory) + lane, kLanes, order});
  }
}

}  // namespace

std::size_t blend_scratch_bytes(OnCpu, const Executor& exec, std::size_t neighbors) {
  return workspace_bytes<Workspace<BlendCoordinates::Real>>(exec.threads(), neighbors);
}

template <class Use>
void solve_patches(OnCpu, Executor& exec, const Patches& patches, const Use& use) {
  using Real = typename Use::Real;
  const Borrowed<Workspace<Real>> work(exec.scratch(), exec.threads(), patches.nearest.cols);
  const std::size_t pixels = patches.pixels.rows;
  parallel_for(exec, divide_up(pixels, kBatchPixels), [&](std::size_t batch, std::size_t thread) {
    const std::size_t end = std::min((batch + 1) * kBatchPixels, pixels);
    for (std::size_t first = batch * kBatchPixels; first < end;
         first += sizeof(Lanes<Real>) / sizeof(Real)) {
      solve_lanes(patches, first, end, work->systems.row(thread), use);
    }
  });
}

template void solve_patches(OnCpu, Executor&, const Patches&, const StoreWeights&);
template void solve_patches(OnCpu, Executor&, const Patches&, const BlendCoordinates&);

}  // namespace swathe::kernels
