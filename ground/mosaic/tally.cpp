#include "ground/mosaic/tally.hpp"

#include <algorithm>
#include <bit>

namespace swathe::ground {

void Tally::add(float value, double area_m2) {
  constexpr unsigned kDroppedBits = 15;  // Eight are left after the point.
  Bin& bin = bins_[of_labels_ ? static_cast<std::uint32_t>(value)
                              : std::bit_cast<std::uint32_t>(value) >> kDroppedBits];
  bin.area_m2 += area_m2;
  bin.sum += area_m2 * value;
  bin.sum_of_squares += area_m2 * value * value;
  area_m2_ += area_m2;
  least_ = std::min(least_, value);
  most_ = std::max(most_, value);
}

std::map<kernels::Label, double> Tally::label_areas_m2() const {
  std::map<kernels::Label, double> areas;
  for (const auto& [label, bin] : bins_) areas[static_cast<kernels::Label>(label)] = bin.area_m2;
  return areas;
}

std::optional<ValueStatistics> Tally::statistics() const {
  if (bins_.empty()) return std::nullopt;
  std::map<double, double> area_by_value;
  double mean = 0;
  double mean_square = 0;
  for (const auto& [key, bin] : bins_) {
    area_by_value[static_cast<float>(bin.sum / bin.area_m2)] += bin.area_m2;
    mean += bin.sum / area_m2_;
    mean_square += bin.sum_of_squares / area_m2_;
  }
  const auto percentile = [&](double share) {
    double below_m2 = 0;
    for (const auto& [value, area_m2] : area_by_value) {
      below_m2 += area_m2;
      if (below_m2 >= share * area_m2_) return value;
    }
    return double{most_};
  };
  return ValueStatistics{mean,
                         least_ == most_ ? 0 : std::sqrt(std::max(0.0, mean_square - mean * mean)),
                         least_,
                         most_,
                         percentile(0.05),
                         percentile(0.5),
                         percentile(0.95)};
}

}  // namespace swathe::ground
