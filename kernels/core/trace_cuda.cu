#include <nvtx3/nvToolsExt.h>

#include "kernels/core/trace.hpp"

namespace swathe::kernels {

void push_nvtx_range(const char* name) {
  nvtxRangePushA(name);
}

void pop_nvtx_range() {
  nvtxRangePop();
}

}  // namespace swathe::kernels
