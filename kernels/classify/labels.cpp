#include "kernels/classify/labels.hpp"

#include "kernels/classify/labels_steps.hpp"
#include "kernels/core/elementwise.hpp"
#include "kernels/core/require.hpp"

namespace swathe::kernels {
namespace {

template <class T>
void gather_any(Executor& exec, std::span<const std::int32_t> rows, std::span<const T> source,
                T missing, std::span<T> out) {
  require(rows.size() == out.size(), "there must be a row for each output");
  for_each(exec, out.size(), GatherStep<T>{rows.data(), source.data(), missing, out.data()});
}

template <class T>
void clear_any(Executor& exec, std::span<const std::uint8_t> mask, std::span<T> values) {
  require(mask.size() >= values.size(), "the mask needs an entry for each value");
  for_each(exec, values.size(), ClearStep<T>{mask.data(), values.data()});
}

}  // namespace

void gather(Executor& exec, std::span<const std::int32_t> rows, std::span<const Label> source,
            Label missing, std::span<Label> out) {
  gather_any(exec, rows, source, missing, out);
}

void gather(Executor& exec, std::span<const std::int32_t> rows,
            std::span<const std::uint8_t> source, std::uint8_t missing,
            std::span<std::uint8_t> out) {
  gather_any(exec, rows, source, missing, out);
}

void clear_masked(Executor& exec, std::span<const std::uint8_t> mask, std::span<Label> values) {
  clear_any(exec, mask, values);
}

void clear_masked(Executor& exec, std::span<const std::uint8_t> mask,
                  std::span<std::uint8_t> values) {
  clear_any(exec, mask, values);
}

void rate_familiarity(Executor& exec, Familiarity familiarity,
                      std::span<const float> squared_distances, std::span<std::uint8_t> confidence,
                      std::span<Label> labels) {
  require(!familiarity.quantiles.empty() && confidence.size() == squared_distances.size() &&
              labels.size() == squared_distances.size(),
          "confidence needs quantiles, and outputs for each distance");
  for_each(exec, labels.size(),
           FamiliarityStep{familiarity.quantiles.data(),
                           static_cast<unsigned>(familiarity.quantiles.size()),
                           familiarity.unknown_beyond, squared_distances.data(), confidence.data(),
                           labels.data()});
}

}  // namespace swathe::kernels
