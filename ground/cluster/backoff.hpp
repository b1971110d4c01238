#pragma once

#include <algorithm>
#include <chrono>

namespace swathe::ground {

/// Paces a loop that polls. MPI's own waits spin, which takes a core from the ranks that work.
class Backoff {
 public:
  /// A small share of the wait so far, so that a prompt answer is seen promptly.
  std::chrono::nanoseconds next_sleep() const {
    using namespace std::chrono_literals;
    return std::clamp<std::chrono::nanoseconds>((Clock::now() - start_) / 16, 20us, 1ms);
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

}  // namespace swathe::ground
