#include "pipeline/products/anomalies.hpp"

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "pipeline/products/pixel_groups.hpp"

namespace swathe::pipeline {
namespace {

constexpr std::size_t kPixelsPerCandidate = 50;

/// The top pixels, highest first; ties go to the lower index.
std::vector<std::uint32_t> top_pixels(std::span<const float> scores,
                                      std::span<const Label> classes) {
  std::vector<std::uint32_t> pixels;
  for (std::uint32_t pixel = 0; pixel < scores.size(); ++pixel) {
    if (classes[pixel] != kNoData) pixels.push_back(pixel);
  }
  const auto rank = [&](std::uint32_t pixel) { return std::tuple(-scores[pixel], pixel); };
  const std::size_t count = kernels::divide_up(pixels.size(), kPixelsPerCandidate);
  std::ranges::nth_element(pixels, pixels.begin() + static_cast<std::ptrdiff_t>(count), {}, rank);
  pixels.resize(count);
  std::ranges::sort(pixels, {}, rank);
  return pixels;
}

}  // namespace

std::vector<AnomalyGroup> find_anomalies(kernels::MatrixView<const float> scores,
                                         kernels::MatrixView<const Label> classes,
                                         float least_score) {
  const std::vector<std::uint32_t> top = top_pixels(scores.flat(), classes.flat());
  std::vector<std::uint8_t> ungrouped(scores.size());
  for (const std::uint32_t pixel : top) ungrouped[pixel] = 1;
  std::vector<AnomalyGroup> groups;
  for (const std::uint32_t pixel : top) {
    if (ungrouped[pixel] == 0 || scores.data[pixel] < least_score) continue;
    groups.push_back({pixel / scores.cols, pixel % scores.cols,
                      take_group(pixel, {ungrouped.data(), scores.rows, scores.cols}),
                      scores.data[pixel]});
  }
  return groups;
}

bool AlertLimiter::admit(float score, std::chrono::nanoseconds now) {
  while (!sent_.empty() && now - sent_.front().time > std::chrono::minutes(1)) sent_.pop_front();
  const auto as_high = static_cast<std::size_t>(
      std::ranges::count_if(sent_, [score](const Sent& sent) { return sent.score >= score; }));
  if (as_high + sent_.size() >= per_minute_) return false;
  sent_.push_back({now, score});
  return true;
}

}  // namespace swathe::pipeline
