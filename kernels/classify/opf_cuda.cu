#include "kernels/classify/opf_backends.hpp"
#include "kernels/core/cuda.cuh"

namespace swathe::kernels {
namespace {

__global__ void copy_labels(const std::int32_t* winners, const Label* sample_labels, Label* labels,
                            std::size_t count) {
  const std::size_t q = cuda::thread_index();
  if (q < count) labels[q] = label_of(winners[q], sample_labels);
}

}  // namespace

void copy_winning_labels(OnCuda, Executor& exec, const std::int32_t* winners,
                         const Label* sample_labels, std::span<Label> labels) {
  cuda::launch(exec, copy_labels, cuda::grid_for(labels.size()), winners, sample_labels,
               labels.data(), labels.size());
}

}  // namespace swathe::kernels
