#pragma once

#include <array>
#include <chrono>
#include <cstdint>

namespace swathe::firmware {

/// Percentiles of any number of durations, in fixed memory.
class LatencyHistogram {
 public:
  void add(std::chrono::nanoseconds latency);

  /// A duration that this share of them did not exceed, at most 1% too high. 0 if there are none.
  std::chrono::nanoseconds quantile(double share) const;
  std::chrono::nanoseconds max() const { return max_; }

 private:
  /// Bucket i reaches to 1.01^i microseconds, and the last to some days.
  std::array<std::uint32_t, 2700> counts_{};
  std::uint64_t total_ = 0;
  std::chrono::nanoseconds max_{};
};

}  // namespace swathe::firmware
