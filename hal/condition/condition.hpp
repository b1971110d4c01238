#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace swathe::hal {

/// The worst comes last.
enum class PartState : std::uint32_t { good, degraded, failed };

constexpr std::string_view to_string(PartState state) {
  if (state == PartState::good) return "good";
  return state == PartState::degraded ? "degraded" : "failed";
}

/// How one part of the vehicle is doing. docs/health.md lists the parts and their reasons.
struct Condition {
  std::string part;
  PartState state = PartState::good;
  std::string reason = {};  ///< A word for programs. Empty when all is well.
  std::string text = {};    ///< For people: what is wrong, and what may put it right.

  bool operator==(const Condition&) const = default;
};

/// A condition that one thread sets and others read.
class SharedCondition {
 public:
  explicit SharedCondition(std::string part) : condition_{std::move(part)} {}

  void set(PartState state, std::string reason = {}, std::string text = {}) {
    const std::lock_guard lock(mutex_);
    condition_ = {std::move(condition_.part), state, std::move(reason), std::move(text)};
  }

  Condition get() const {
    const std::lock_guard lock(mutex_);
    return condition_;
  }

 private:
  mutable std::mutex mutex_;
  Condition condition_;
};

}  // namespace swathe::hal
