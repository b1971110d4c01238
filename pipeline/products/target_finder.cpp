#include "pipeline/products/target_finder.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "pipeline/products/pixel_groups.hpp"

namespace swathe::pipeline {
namespace {

using kernels::TargetMethod;

/// Among its eight neighbours. Of equals, the first counts.
bool is_local_maximum(const TargetFinder::Matches& tile, std::size_t line, std::size_t sample) {
  const float own = tile.matches(line, sample);
  for (std::size_t around = 0; around < 9; ++around) {
    // One before the first wraps around, to beyond the last.
    const std::size_t l = line + around / 3 - 1;
    const std::size_t s = sample + around % 3 - 1;
    if (l >= tile.matches.rows || s >= tile.matches.cols || tile.classes(l, s) == kernels::kNoData)
      continue;
    if (around < 4 ? tile.matches(l, s) >= own : tile.matches(l, s) > own) return false;
  }
  return true;
}

}  // namespace

TargetFinder::TargetFinder(TargetMethod method, std::size_t targets, double false_alarms_per_pixel)
    : method_(method),
      rate_(false_alarms_per_pixel),
      of_targets_(targets, FalseAlarmThreshold(rate_)),
      of_all_(rate_) {}

/// Grows with the match, and has about an exponential tail over a background.
float TargetFinder::rarity(float match) const {
  constexpr float kTiny = 1e-7F;
  if (method_ == TargetMethod::matched_filter) return match;
  if (method_ == TargetMethod::angle) return -std::log(kTiny - match);
  return std::copysign(std::log(1 + kTiny - match * match), match);
}

double TargetFinder::threshold(std::size_t target) const {
  const double own = of_targets_[target].threshold();
  return std::isinf(own) ? of_all_.threshold() : own;
}

void TargetFinder::learn(const Matches& tile, const std::vector<std::size_t>& peaks,
                         std::size_t pixels) {
  std::vector<float> all;
  std::vector<std::vector<float>> by_target(of_targets_.size());
  for (const std::size_t peak : peaks) {
    all.push_back(rarity(tile.matches.data[peak]));
    by_target[tile.targets.data[peak]].push_back(all.back());
  }
  // A target that is hardly ever the best raises no false alarms, and needs no share of them.
  const auto sharing = std::ranges::count_if(by_target, [&](const std::vector<float>& own) {
    return 10 * own.size() * by_target.size() >= all.size();
  });
  const double rate = rate_ / static_cast<double>(sharing);
  of_all_.set_rate(rate);
  of_all_.learn(all, pixels);
  for (std::size_t target = 0; target < by_target.size(); ++target) {
    of_targets_[target].set_rate(rate);
    of_targets_[target].learn(by_target[target], pixels);
  }
}

std::vector<TargetGroup> TargetFinder::find(const Matches& tile) {
  const std::size_t samples = tile.matches.cols;
  std::vector<std::size_t> peaks;
  std::size_t pixels = 0;
  for (std::size_t pixel = 0; pixel < tile.matches.size(); ++pixel) {
    if (tile.classes.data[pixel] == kernels::kNoData) continue;
    ++pixels;
    if (is_local_maximum(tile, pixel / samples, pixel % samples)) peaks.push_back(pixel);
  }
  learn(tile, peaks, pixels);

  const auto passes = [&](std::size_t pixel) {
    return tile.classes.data[pixel] != kernels::kNoData &&
           rarity(tile.matches.data[pixel]) > threshold(tile.targets.data[pixel]);
  };
  std::erase_if(peaks, std::not_fn(passes));
  if (peaks.empty()) return {};
  std::ranges::stable_sort(peaks, std::greater(),
                           [&](std::size_t pixel) { return tile.matches.data[pixel]; });
  std::vector<std::uint8_t> ungrouped(tile.matches.size());
  for (std::size_t pixel = 0; pixel < ungrouped.size(); ++pixel)
    ungrouped[pixel] = passes(pixel) ? 1 : 0;
  std::vector<TargetGroup> groups;
  for (const std::size_t peak : peaks) {
    if (ungrouped[peak] != 0)
      groups.push_back({peak, take_group(peak, {ungrouped.data(), tile.matches.rows, samples})});
  }
  return groups;
}

}  // namespace swathe::pipeline
