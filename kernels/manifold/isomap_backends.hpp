#pragma once

#include "kernels/core/dispatch.hpp"
#include "kernels/manifold/isomap.hpp"

namespace swathe::kernels {

// On both back ends a coordinate is one chain of fused multiply-adds over the landmarks in order,
// of fma(geodesic, geodesic, -mean) and -1/2 times the pseudo-inverse.

std::size_t triangulation_scratch_bytes(OnCpu, std::size_t landmarks, std::size_t dimensions);

void triangulate(OnCpu, Executor& exec, IsomapView model, NeighborsView nearest,
                 MatrixView<float> coordinates);
void triangulate(OnCuda, Executor& exec, IsomapView model, NeighborsView nearest,
                 MatrixView<float> coordinates);

}  // namespace swathe::kernels
