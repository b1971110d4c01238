#pragma once

#include <map>
#include <string_view>
#include <variant>

#include "kernels/core/executor.hpp"
#include "kernels/spectral/conditioning.hpp"
#include "pipeline/model/fitted_stage.hpp"

namespace swathe::pipeline {

/// A fitted stage, which must outlive this, with its arrays in an executor's memory.
class LoadedStage {
 public:
  LoadedStage(kernels::Executor& exec, const FittedStage& fitted) : fitted_(&fitted) {
    for (const auto& entry : fitted.arrays) {
      std::visit(
          [&](const auto& matrix) { arrays_.emplace(entry.first, exec.share(matrix.view())); },
          entry.second);
    }
  }

  /// With arrays that `load(view)` puts there and keeps.
  template <class Load>
  LoadedStage(const FittedStage& fitted, const Load& load) : fitted_(&fitted) {
    for (const auto& entry : fitted.arrays) {
      std::visit(
          [&](const auto& matrix) {
            arrays_.emplace(entry.first, kernels::Buffer(kernels::Block{}, load(matrix.view())));
          },
          entry.second);
    }
  }

  const FittedStage& fitted() const { return *fitted_; }

  /// An array that the stage's `declare` has checked.
  template <class T = float>
  kernels::MatrixView<const T> array(std::string_view key) const {
    return std::get<kernels::Buffer<const T>>(arrays_.find(key)->second).view();
  }

  template <class T = float>
  kernels::MatrixView<const T> optional_array(std::string_view key) const {
    return arrays_.contains(key) ? array<T>(key) : kernels::MatrixView<const T>{};
  }

  /// Where the fitted stage's array that begins at `host` lies now.
  const void* address_of(const void* host) const;

 private:
  using Shared = std::variant<kernels::Buffer<const float>, kernels::Buffer<const std::int32_t>,
                              kernels::Buffer<const kernels::Label>>;

  const FittedStage* fitted_;
  std::map<std::string_view, Shared> arrays_;
};

/// A prepare stage's conditioning with its views in the executor's memory, and unchecked.
kernels::Conditioning conditioning_of(const LoadedStage& prepare);

}  // namespace swathe::pipeline
