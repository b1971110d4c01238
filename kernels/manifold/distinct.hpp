#pragma once

#include <cstdint>
#include <vector>

#include "kernels/core/views.hpp"

namespace swathe::kernels {

/// The index of the first of each set of equal rows in host memory, ascending.
std::vector<std::int32_t> distinct_rows(MatrixView<const float> rows);

}  // namespace swathe::kernels
