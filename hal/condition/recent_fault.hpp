#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "hal/condition/condition.hpp"

namespace swathe::hal {

/// The condition of a part whose faults are moments, such as a write that fails. Each shows for a
/// few seconds, so that whoever polls sees it. Any thread may use it.
class RecentFault {
 public:
  explicit RecentFault(std::string part) : condition_{std::move(part)} {}

  void raise(PartState state, std::string reason, std::string text) {
    constexpr std::chrono::seconds kShownFor{5};
    const std::lock_guard lock(mutex_);
    condition_ = {std::move(condition_.part), state, std::move(reason), std::move(text)};
    until_ = std::chrono::steady_clock::now() + kShownFor;
  }

  Condition get() const {
    const std::lock_guard lock(mutex_);
    return std::chrono::steady_clock::now() < until_ ? condition_ : Condition{condition_.part};
  }

 private:
  mutable std::mutex mutex_;
  Condition condition_;
  std::optional<std::chrono::steady_clock::time_point> until_;
};

}  // namespace swathe::hal
