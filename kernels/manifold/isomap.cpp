#include "kernels/manifold/isomap.hpp"

#include "kernels/manifold/isomap_backends.hpp"
#include "kernels/manifold/shapes.hpp"

namespace swathe::kernels {

std::size_t isomap_scratch_bytes(const Executor& exec, std::size_t landmarks,
                                 std::size_t dimensions) {
  return exec.on_gpu() ? 0 : triangulation_scratch_bytes(OnCpu{}, landmarks, dimensions);
}

void project_isomap(Executor& exec, IsomapView model, NeighborsView nearest,
                    MatrixView<float> coordinates) {
  const std::size_t landmarks = model.geodesics.cols;
  require(landmarks >= 1 && model.mean_squared_geodesic.size() == landmarks &&
              model.pseudo_inverse.rows == landmarks,
          "an Isomap model of ", landmarks, " landmarks has ", model.mean_squared_geodesic.size(),
          " means and ", model.pseudo_inverse.rows, " rows in its pseudo-inverse");
  require_projection_shape(nearest, model.pseudo_inverse.cols, coordinates);
  dispatch(exec, [&](auto backend) { triangulate(backend, exec, model, nearest, coordinates); });
}

}  // namespace swathe::kernels
