#pragma once

#include <functional>
#include <utility>

#include "pipeline/governor/event_reporter.hpp"
#include "pipeline/released/workbench.hpp"

namespace swathe::pipeline {

/// Turns the governor's state into events, one for each change.
class Announcer : public EventReporter {
 public:
  Announcer(Workbench& bench, std::vector<std::string> tier_names)
      : EventReporter(std::bind_front(&Workbench::announce, &bench), std::move(tier_names)) {}
};

}  // namespace swathe::pipeline
