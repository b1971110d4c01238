#pragma once

#include <cstdint>
#include <span>

#include "kernels/core/executor.hpp"

/// Primitives that finish a map. None needs scratch.
namespace swathe::kernels {

/// out[i] = source[rows[i]], or `missing` where the row is negative.
void gather(Executor& exec, std::span<const std::int32_t> rows, std::span<const Label> source,
            Label missing, std::span<Label> out);
void gather(Executor& exec, std::span<const std::int32_t> rows,
            std::span<const std::uint8_t> source, std::uint8_t missing,
            std::span<std::uint8_t> out);

/// Zeroes the values whose mask is 0; for a label, that is kNoData.
void clear_masked(Executor& exec, std::span<const std::uint8_t> mask, std::span<Label> values);
void clear_masked(Executor& exec, std::span<const std::uint8_t> mask,
                  std::span<std::uint8_t> values);

/// How far held-out training samples lay from the others, as squared distances.
struct Familiarity {
  std::span<const float> quantiles;  ///< Ascending, at even steps.
  float unknown_beyond = 0;
};

/// From each pixel's squared distance to the nearest training sample: its confidence, the
/// percentage of the quantiles that are at least as far, and kUnknown as its label if it is beyond
/// the limit.
void rate_familiarity(Executor& exec, Familiarity familiarity,
                      std::span<const float> squared_distances, std::span<std::uint8_t> confidence,
                      std::span<Label> labels);

}  // namespace swathe::kernels
