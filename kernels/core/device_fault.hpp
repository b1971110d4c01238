#pragma once

#include <stdexcept>

namespace swathe::kernels {

/// CUDA or one of its libraries has failed. The context may be lost until the process ends.
class DeviceFault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace swathe::kernels
