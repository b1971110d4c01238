#pragma once

#include <string>
#include <vector>

namespace swathe::sim {

/// Every KIND and KIND.REASON that a scenario can expect. A misspelt one would never come, and so
/// would meet `at_most: 0` for ever.
std::vector<std::string> event_names();

}  // namespace swathe::sim
