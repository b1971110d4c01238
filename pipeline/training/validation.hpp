#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

#include "pipeline/training/training.hpp"

namespace swathe::pipeline {

struct Validation {
  std::size_t pixels = 0;  ///< Held out and classified.
  std::map<std::int32_t, double> right_by_cell = {};

  double accuracy() const;

  /// The standard error of the difference in accuracy from another run on the same pixels. Cells
  /// count as independent, since pixels do not.
  double error_against(const Validation& other) const;
};

/// Cross-validates the stages that use labels, on top of a training that has all those before them.
Validation validate(const Training& features);

}  // namespace swathe::pipeline
