#pragma once

#include <chrono>
#include <vector>

#include "hal/condition/condition.hpp"

namespace swathe::firmware {

/// Keeps one condition for each part, and finds its changes. A part that gets worse does so at
/// once. Any other change must last for a while, so that a loose cable cannot flood the link.
class PartTracker {
 public:
  static constexpr std::chrono::seconds kSettleTime{2};

  /// Takes what the parts say now, of which the first of the worst counts, and returns the
  /// conditions whose state or reason has changed. A part that begins good has not changed.
  std::vector<hal::Condition> update(const std::vector<hal::Condition>& reports,
                                     std::chrono::nanoseconds now);

  std::vector<hal::Condition> parts() const;

 private:
  struct Part {
    hal::Condition condition;
    std::chrono::nanoseconds last_reported{};
  };

  std::vector<Part> parts_;
};

}  // namespace swathe::firmware
