#include "kernels/core/trace.hpp"

#include "kernels/core/dispatch.hpp"

namespace swathe::kernels {

TraceRange::TraceRange([[maybe_unused]] const char* name) {
  if constexpr (kWithCuda) push_nvtx_range(name);
}

TraceRange::~TraceRange() {
  if constexpr (kWithCuda) pop_nvtx_range();
}

}  // namespace swathe::kernels
