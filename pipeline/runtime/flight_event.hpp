#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace swathe::pipeline {

/// A change that the ground is told of. docs/budget.md lists the kinds and reasons.
struct FlightEvent {
  std::string_view kind;  ///< A literal, like the reason, since events outlive whoever made them.
  std::string_view reason;
  std::size_t tier = 0;  ///< The one flown from now on.
  std::string text;
};

}  // namespace swathe::pipeline
