#pragma once

#include <string_view>

namespace swathe::pipeline {

/// Told of each stage as it is queued. To time one on the GPU, wait for the executor in both calls.
class StageObserver {
 public:
  virtual ~StageObserver() = default;

  virtual void begin(std::string_view stage) = 0;
  virtual void end(std::string_view stage) = 0;
};

}  // namespace swathe::pipeline
