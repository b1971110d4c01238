#pragma once

#include "kernels/neighbors/knn_backends.hpp"

/// The search for any shape, through cuBLAS.
namespace swathe::kernels::cuda {

std::size_t wide_search_scratch_bytes(KnnShape shape);
void wide_search(Executor& exec, const Search& search);

}  // namespace swathe::kernels::cuda
