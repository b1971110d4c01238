#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/core/parallel.hpp"
#include "kernels/manifold/laplacian_backends.hpp"

namespace swathe::kernels {
namespace {

template <class Body>
void for_each_row(const Executor& exec, std::size_t rows, const Body& body) {
  constexpr std::size_t kBatchRows = 1024;
  parallel_for(exec, divide_up(rows, kBatchRows), [&](std::size_t batch, std::size_t) {
    const std::size_t end = std::min((batch + 1) * kBatchRows, rows);
    for (std::size_t row = batch * kBatchRows; row < end; ++row) body(row);
  });
}

template <std::size_t kWidth>
void diffuse_columns(const Affinity& affinity, const Diffusion& step, std::size_t node,
                     std::size_t first) {
  const GraphView& graph = affinity.graph;
  std::array<double, kWidth> sums{};
  for (std::int32_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
    const double* other = step.in.row(graph.targets[edge]) + first;
    const double weight = affinity.weights[edge];
#pragma omp simd
    for (std::size_t c = 0; c < kWidth; ++c) sums[c] = std::fma(weight, other[c], sums[c]);
  }
  for (std::size_t c = 0; c < kWidth; ++c) step.write(node * step.in.cols + first + c, sums[c]);
}

}  // namespace

void weigh(OnCpu, Executor& exec, const Affinity& affinity) {
  const std::size_t nodes = affinity.graph.nodes();
  for_each_row(exec, nodes, [&](std::size_t node) { affinity.weigh_edges(node); });
  for_each_row(exec, nodes, [&](std::size_t node) { affinity.normalise_edges(node); });
}

void diffuse(OnCpu, Executor& exec, const Affinity& affinity, const Diffusion& step) {
  for_each_row(exec, step.in.rows, [&](std::size_t node) {
    std::size_t c = 0;
    for (; c + 8 <= step.in.cols; c += 8) diffuse_columns<8>(affinity, step, node, c);
    for (; c + 4 <= step.in.cols; c += 4) diffuse_columns<4>(affinity, step, node, c);
    for (; c < step.in.cols; ++c) diffuse_columns<1>(affinity, step, node, c);
  });
}

void extend(OnCpu, Executor& exec, LaplacianView model, NeighborsView nearest,
            MatrixView<float> coordinates) {
  for_each_row(exec, coordinates.rows, [&](std::size_t pixel) {
    float* out = coordinates.row(pixel);
    std::size_t d = 0;
    for (; d + 16 <= coordinates.cols; d += 16) extend_to_pixel<16>(model, nearest, pixel, d, out);
    for (; d + 4 <= coordinates.cols; d += 4) extend_to_pixel<4>(model, nearest, pixel, d, out);
    for (; d < coordinates.cols; ++d) extend_to_pixel<1>(model, nearest, pixel, d, out);
  });
}

}  // namespace swathe::kernels
