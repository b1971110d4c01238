#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>

#include "kernels/core/matrix.hpp"

namespace swathe::pipeline {

using Array = std::variant<kernels::Matrix<float>, kernels::Matrix<std::int32_t>,
                           kernels::Matrix<kernels::Label>>;

/// A stage as a model stores it: plain data under a registered name.
struct FittedStage {
  std::string name;
  std::map<std::string, double, std::less<>> settings = {};
  std::map<std::string, Array, std::less<>> arrays = {};

  std::size_t array_bytes() const;
};

}  // namespace swathe::pipeline
