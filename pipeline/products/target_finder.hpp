#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/detect/targets.hpp"
#include "pipeline/products/false_alarm_threshold.hpp"

namespace swathe::pipeline {

/// Touching pixels that resemble a target, by the closest of them.
struct TargetGroup {
  std::size_t pixel = 0;
  std::size_t pixels = 0;
};

/// Turns each tile's best matches into detections, at a rate of false alarms that all targets
/// share.
class TargetFinder {
 public:
  /// Each has a row for every line of a tile. See kernels::BestTargets.
  struct Matches {
    kernels::MatrixView<const std::uint8_t> targets;
    kernels::MatrixView<const float> matches;
    kernels::MatrixView<const kernels::Label> classes;
  };

  TargetFinder(kernels::TargetMethod method, std::size_t targets, double false_alarms_per_pixel);

  /// The closest first.
  std::vector<TargetGroup> find(const Matches& tile);

 private:
  float rarity(float match) const;
  void learn(const Matches& tile, const std::vector<std::size_t>& peaks, std::size_t pixels);
  double threshold(std::size_t target) const;

  kernels::TargetMethod method_;
  double rate_;
  /// Each target has its own, so that one which the ground resembles does not blind the others.
  std::vector<FalseAlarmThreshold> of_targets_;
  FalseAlarmThreshold of_all_;  ///< For a target that has seldom been a pixel's best.
};

}  // namespace swathe::pipeline
