#include "sim/clouds.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "sim/dice.hpp"

namespace swathe::sim {
namespace {

/// Random values at whole coordinates, blended smoothly between them.
double value_noise(std::uint64_t seed, double y, double x) {
  const auto at = [&](std::uint64_t down, std::uint64_t across) {
    const auto row = static_cast<std::uint64_t>(y) + down;
    return Dice(seed, Purpose::cloud, (row << 24U) + static_cast<std::uint64_t>(x) + across)
        .between(0, 1);
  };
  const auto ease = [](double position) {
    const double share = position - std::floor(position);
    return share * share * (3 - 2 * share);
  };
  return std::lerp(std::lerp(at(0, 0), at(0, 1), ease(x)), std::lerp(at(1, 0), at(1, 1), ease(x)),
                   ease(y));
}

}  // namespace

Clouds::Clouds(double share, double size, std::uint64_t seed) : size_(size), seed_(seed) {
  std::vector<double> samples(4096);
  Dice dice(seed, Purpose::cloud, 0);
  for (double& sample : samples) {
    const double line = dice.between(0, 1000 * size);
    sample = thickness(line, dice.between(0, 1000 * size));
  }
  std::ranges::sort(samples);
  edge_ = samples[static_cast<std::size_t>((1 - share) * static_cast<double>(samples.size() - 1))];
}

double Clouds::thickness(double line, double sample) const {
  return value_noise(seed_, line / size_, sample / size_) +
         value_noise(seed_ + 1, 4 * line / size_, 4 * sample / size_) / 4;
}

double Clouds::opacity(std::size_t line, std::size_t sample) const {
  constexpr double kSoftness = 0.04;
  const double beyond_edge =
      thickness(static_cast<double>(line), static_cast<double>(sample)) - edge_;
  return std::clamp(0.5 + beyond_edge / kSoftness, 0.0, 1.0);
}

}  // namespace swathe::sim
