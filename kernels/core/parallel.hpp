#pragma once

#include <cstddef>

#include <omp.h>

#include "kernels/core/executor.hpp"

namespace swathe::kernels {

/// Calls `body(item, thread)` for each item below `count`, on the executor's threads. `thread` is
/// below `exec.threads()` and picks that thread's scratch. `body` must not throw.
///
/// Cut work into items by the problem's size, never by the thread count: results then do not
/// depend on it.
template <class Body>
void parallel_for(const Executor& exec, std::size_t count, const Body& body) {
  // libgomp allocates for every team of one, and flight stages must not allocate.
  if (exec.threads() == 1 || count <= 1) {
    for (std::size_t item = 0; item < count; ++item) body(item, std::size_t{0});
    return;
  }
  const int threads = static_cast<int>(exec.threads());
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (std::size_t item = 0; item < count; ++item) {
    body(item, static_cast<std::size_t>(omp_get_thread_num()));
  }
}

}  // namespace swathe::kernels
