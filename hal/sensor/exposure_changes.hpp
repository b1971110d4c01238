#pragma once

#include <chrono>
#include <deque>
#include <mutex>
#include <optional>

namespace swathe::hal {

/// Which exposure a running camera's frames had. They wait in its buffers while the exposure is
/// changed, so only their times can tell. Any thread may use it.
class ExposureChanges {
 public:
  /// Frames from `time` on have an exposure that is not known, until `end` says otherwise.
  void begin(std::chrono::nanoseconds time) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(steps_, [time](const Step& step) { return step.from >= time; });
    steps_.push_back({time, std::nullopt});
  }

  void end(std::chrono::nanoseconds time, float relative_exposure) {
    const std::scoped_lock lock(mutex_);
    steps_.push_back({time, relative_exposure});
  }

  /// Call it for frames in their order.
  std::optional<float> relative_exposure_at(std::chrono::nanoseconds time) {
    const std::scoped_lock lock(mutex_);
    for (; !steps_.empty() && steps_.front().from <= time; steps_.pop_front())
      current_ = steps_.front().relative_exposure;
    return current_;
  }

 private:
  struct Step {
    std::chrono::nanoseconds from{};
    std::optional<float> relative_exposure;
  };

  std::mutex mutex_;
  std::deque<Step> steps_;
  std::optional<float> current_ = 1;
};

}  // namespace swathe::hal
