#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>

#include "kernels/core/views.hpp"

namespace swathe::ground {

inline constexpr double kHectareM2 = 1e4;

/// Of measurements, each of which counts by its area.
struct ValueStatistics {
  double mean = 0;
  double deviation = 0;
  double least = 0;
  double most = 0;
  // These three are within 0.4% of their value.
  double p5 = 0;
  double median = 0;
  double p95 = 0;
};

/// How much ground has each value of a map.
class Tally {
 public:
  explicit Tally(bool of_labels) : of_labels_(of_labels) {}

  void add(float value, double area_m2);

  double area_m2() const { return area_m2_; }
  /// For labels.
  std::map<kernels::Label, double> label_areas_m2() const;
  /// For measurements. Nothing if there are none.
  std::optional<ValueStatistics> statistics() const;

 private:
  struct Bin {
    double area_m2 = 0;
    double sum = 0;  ///< Of each value times its area.
    double sum_of_squares = 0;
  };

  bool of_labels_;
  /// By label, or by a float's leading bits, which suits values of any range in one pass.
  std::unordered_map<std::uint32_t, Bin> bins_;
  double area_m2_ = 0;
  float least_ = INFINITY;
  float most_ = -INFINITY;
};

}  // namespace swathe::ground
