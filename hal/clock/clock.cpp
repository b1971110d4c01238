#include "hal/clock/clock.hpp"

#include <thread>

namespace swathe::hal {
namespace {

class MonotonicClock final : public Clock {
 public:
  std::chrono::nanoseconds now() const override {
    return std::chrono::steady_clock::now().time_since_epoch();
  }
  void sleep_until(std::chrono::nanoseconds time) override {
    std::this_thread::sleep_until(std::chrono::steady_clock::time_point(time));
  }
};

}  // namespace

Clock& monotonic_clock() {
  static MonotonicClock clock;
  return clock;
}

}  // namespace swathe::hal
