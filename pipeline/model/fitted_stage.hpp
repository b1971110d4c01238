#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernels/core/matrix.hpp"
#include "kernels/core/require.hpp"

namespace swathe::pipeline {

using Array = std::variant<kernels::Matrix<float>, kernels::Matrix<std::int32_t>,
                           kernels::Matrix<kernels::Label>>;

/// A list as an array of one column.
template <class T>
kernels::Matrix<T> column(const std::vector<T>& values) {
  return kernels::Matrix<T>({values.data(), values.size(), 1});
}

/// A stage as a model stores it: plain data under a registered name. The accessors throw
/// std::invalid_argument for an entry that is missing or not as asked.
struct FittedStage {
  static constexpr std::size_t kAny = 0;

  std::string name;
  std::map<std::string, double, std::less<>> settings = {};
  std::map<std::string, Array, std::less<>> arrays = {};

  double setting(std::string_view key) const;
  double setting(std::string_view key, double absent) const {
    return settings.contains(key) ? setting(key) : absent;
  }
  /// A setting that is a whole number from 1 to `most`.
  std::size_t count(std::string_view key, std::size_t most = 1U << 24U) const;

  /// An array that is not empty, and has the given rows and columns unless those are kAny.
  template <class T = float>
  kernels::MatrixView<const T> array(std::string_view key, std::size_t rows = kAny,
                                     std::size_t cols = kAny) const {
    const auto entry = arrays.find(key);
    const auto* found =
        entry == arrays.end() ? nullptr : std::get_if<kernels::Matrix<T>>(&entry->second);
    kernels::require(found != nullptr && !found->flat().empty(), "it lacks the array '", key, "'");
    kernels::require(
        (rows == kAny || found->rows() == rows) && (cols == kAny || found->cols() == cols),
        "its array '", key, "' is ", found->rows(), " by ", found->cols(),
        ", which does not match the rest of the model");
    return *found;
  }

  /// An array of any shape, or an empty view if there is none.
  template <class T = float>
  kernels::MatrixView<const T> optional_array(std::string_view key) const {
    return arrays.contains(key) ? array<T>(key) : kernels::MatrixView<const T>{};
  }

  std::size_t array_bytes() const;
};

}  // namespace swathe::pipeline
