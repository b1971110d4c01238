#include "kernels/classify/opf_backends.hpp"

namespace swathe::kernels {

void copy_winning_labels(OnCpu, Executor&, const std::int32_t* winners, const Label* sample_labels,
                         std::span<Label> labels) {
  for (std::size_t q = 0; q < labels.size(); ++q) labels[q] = label_of(winners[q], sample_labels);
}

}  // namespace swathe::kernels
