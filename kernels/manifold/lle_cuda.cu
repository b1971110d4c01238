#include <algorithm>

#include "kernels/core/cuda.cuh"
#include "kernels/manifold/lle_backends.hpp"

namespace swathe::kernels {
namespace {

constexpr unsigned kThreads = cuda::kWarpSize;
constexpr std::size_t kSharedBytes = 48 * 1024;
constexpr std::size_t kSpillBytes = 32 * 1024 * 1024;

/// A block's systems live in shared memory. Only those too large for it spill to scratch.
template <class Real>
struct Workspace {
  std::size_t block_bytes;
  MatrixView<Real> spill;  // A row for each block, or none.

  Workspace(BumpAllocator& allocator, std::size_t neighbors)
      : block_bytes(kThreads * PatchSystem<Real>::entries(neighbors) * sizeof(Real)),
        spill(allocator.take<Real>(
            block_bytes <= kSharedBytes ? 0 : divide_up(kSpillBytes, block_bytes),
            block_bytes / sizeof(Real))) {}
};

template <class Use, class Real = typename Use::Real>
__global__ void solve_pixels(Patches patches, MatrixView<Real> spill, Use use) {
  extern __shared__ double shared[];
  Real* memory = spill.rows == 0 ? reinterpret_cast<Real*>(shared) : spill.row(blockIdx.x);
  const PatchSystem<Real> system{memory + threadIdx.x, kThreads,
                                 static_cast<unsigned>(patches.nearest.cols)};
  for (std::size_t pixel = cuda::thread_index(); pixel < patches.pixels.rows;
       pixel += std::size_t{gridDim.x} * kThreads) {
    system.solve(patches.pixels.cols, [&](unsigned i, std::size_t feature) {
      return Real{patches.anchors(patches.nearest(pixel, i), feature)} -
             Real{patches.pixels(pixel, feature)};
    });
    use(pixel, system);
  }
}

}  // namespace

std::size_t blend_scratch_bytes(OnCuda, const Executor&, std::size_t neighbors) {
  return workspace_bytes<Workspace<BlendCoordinates::Real>>(neighbors);
}

template <class Use>
void solve_patches(OnCuda, Executor& exec, const Patches& patches, const Use& use) {
  const Borrowed<Workspace<typename Use::Real>> work(exec.scratch(), patches.nearest.cols);
  cuda::Grid grid = cuda::grid_for(patches.pixels.rows, kThreads);
  if (work->spill.rows == 0) {
    grid.shared_bytes = work->block_bytes;
  } else {
    grid.blocks.x = std::min(grid.blocks.x, static_cast<unsigned>(work->spill.rows));
  }
  cuda::launch(exec, solve_pixels<Use>, grid, patches, work->spill, use);
}

template void solve_patches(OnCuda, Executor&, const Patches&, const StoreWeights&);
template void solve_patches(OnCuda, Executor&, const Patches&, const BlendCoordinates&);

}  // namespace swathe::kernels
