#pragma once

#include <cstdint>
#include <span>

#include "kernels/core/dispatch.hpp"
#include "kernels/neighbors/knn.hpp"

namespace swathe::kernels {

SWATHE_HOST_DEVICE inline Label label_of(std::int32_t winner, const Label* sample_labels) {
  return winner == kNoNeighbor ? kUnknown : sample_labels[winner];
}

void copy_winning_labels(OnCpu, Executor& exec, const std::int32_t* winners,
                         const Label* sample_labels, std::span<Label> labels);
void copy_winning_labels(OnCuda, Executor& exec, const std::int32_t* winners,
                         const Label* sample_labels, std::span<Label> labels);

}  // namespace swathe::kernels
