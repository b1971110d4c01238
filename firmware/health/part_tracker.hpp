#pragma once

#include <chrono>
#include <vector>

#include "hal/condition/condition.hpp"

namespace swathe::firmware {

/// Keeps one condition for each part, and finds its changes. A fault counts at once, and goes on
/// counting for a while after its last report, so that a loose cable cannot flood the link.
class PartTracker {
 public:
  static constexpr std::chrono::seconds kSettleTime{2};

  /// Takes what the parts say now, and returns the news: each new fault that no worse one hides,
  /// and each other change of a part's state. A part that begins good is no news.
  std::vector<hal::Condition> update(const std::vector<hal::Condition>& reports,
                                     std::chrono::nanoseconds now);

  /// For each part, the oldest of its worst faults.
  std::vector<hal::Condition> parts() const;

 private:
  struct Fault {
    hal::Condition condition;
    std::chrono::nanoseconds last_reported{};
    bool is_announced = false;
  };

  struct Part {
    hal::Condition shown;
    hal::Condition when_good;
    std::vector<Fault> faults = {};
  };

  void note(const hal::Condition& report, std::chrono::nanoseconds now);

  std::vector<Part> parts_;
};

}  // namespace swathe::firmware
