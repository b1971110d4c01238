#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/core/executor.hpp"

/// Primitives that describe the regions of segment_blocks, the same to the bit on both back ends.
namespace swathe::kernels {

std::size_t number_regions_scratch_bytes(std::size_t lines);

/// Labels the regions from 1 in order of id. No data gets kNoData, and regions beyond the `most`
/// get kUnknown. Both images have a row for each line.
void number_regions(Executor& exec, MatrixView<const std::int32_t> regions, std::size_t most,
                    MatrixView<Label> labels);

/// Adds some whole lines to the sums of their regions. Row i of `sums` is for label i + 1, and ends
/// with one more column, which counts the pixels.
void add_to_regions(Executor& exec, MatrixView<const float> spectra, MatrixView<const Label> labels,
                    MatrixView<float> sums);

/// Each region's mean from those sums; zeros for a label that was not used.
void average_regions(Executor& exec, MatrixView<const float> sums, MatrixView<float> means);

}  // namespace swathe::kernels
