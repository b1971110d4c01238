#include "kernels/core/cuda.cuh"
#include "kernels/manifold/laplacian_backends.hpp"

namespace swathe::kernels {
namespace {

__global__ void weigh_edges(Affinity affinity) {
  const std::size_t node = cuda::thread_index();
  if (node < affinity.graph.nodes()) affinity.weigh_edges(node);
}

__global__ void normalise_edges(Affinity affinity) {
  const std::size_t node = cuda::thread_index();
  if (node < affinity.graph.nodes()) affinity.normalise_edges(node);
}

__global__ void diffuse_entries(Affinity affinity, Diffusion step) {
  const std::size_t index = cuda::thread_index();
  if (index >= step.out.size()) return;
  const std::size_t node = index / step.out.cols;
  const std::size_t column = index % step.out.cols;
  const int end = affinity.graph.offsets[node + 1];
  double sum = 0;
#pragma unroll 4
  for (int edge = affinity.graph.offsets[node]; edge < end; ++edge) {
    sum = fma(affinity.weights[edge], step.in(affinity.graph.targets[edge], column), sum);
  }
  step.write(index, sum);
}

/// A thread takes `kWidth` dimensions of one pixel, which must divide their number.
template <std::size_t kWidth>
__global__ void extend_to_pixels(LaplacianView model, NeighborsView nearest,
                                 MatrixView<float> coordinates) {
  const std::size_t index = cuda::thread_index() * kWidth;
  if (index >= coordinates.size()) return;
  const std::size_t pixel = index / coordinates.cols;
  extend_to_pixel<kWidth>(model, nearest, pixel, index % coordinates.cols, coordinates.row(pixel));
}

}  // namespace

void weigh(OnCuda, Executor& exec, const Affinity& affinity) {
  cuda::launch(exec, weigh_edges, cuda::grid_for(affinity.graph.nodes()), affinity);
  cuda::launch(exec, normalise_edges, cuda::grid_for(affinity.graph.nodes()), affinity);
}

void diffuse(OnCuda, Executor& exec, const Affinity& affinity, const Diffusion& step) {
  cuda::launch(exec, diffuse_entries, cuda::grid_for(step.out.size()), affinity, step);
}

void extend(OnCuda, Executor& exec, LaplacianView model, NeighborsView nearest,
            MatrixView<float> coordinates) {
  const bool in_fours = coordinates.cols % 4 == 0;
  cuda::launch(exec, in_fours ? extend_to_pixels<4> : extend_to_pixels<1>,
               cuda::grid_for(coordinates.size() / (in_fours ? 4 : 1)), model, nearest,
               coordinates);
}

}  // namespace swathe::kernels
