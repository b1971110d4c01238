#include "firmware/downlink/latency_histogram.hpp"

#include <algorithm>
#include <cmath>

namespace swathe::firmware {
namespace {

using Microseconds = std::chrono::duration<double, std::micro>;
constexpr double kGrowth = 1.01;

}  // namespace

void LatencyHistogram::add(std::chrono::nanoseconds latency) {
  const double microseconds = std::max(Microseconds(latency).count(), 1.0);
  const auto bucket =
      static_cast<std::size_t>(std::ceil(std::log(microseconds) / std::log(kGrowth)));
  ++counts_[std::min(bucket, counts_.size() - 1)];
  ++total_;
  max_ = std::max(max_, latency);
}

std::chrono::nanoseconds LatencyHistogram::quantile(double share) const {
  std::uint64_t seen = 0;
  for (std::size_t bucket = 0; bucket + 1 < counts_.size(); ++bucket) {
    seen += counts_[bucket];
    if (static_cast<double>(seen) < share * static_cast<double>(total_)) continue;
    const Microseconds bound(std::pow(kGrowth, bucket));
    return std::min(std::chrono::ceil<std::chrono::nanoseconds>(bound), max_);
  }
  return max_;
}

}  // namespace swathe::firmware
