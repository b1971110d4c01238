#pragma once

#include <string>
#include <vector>

namespace swathe::ground {

/// Does the LabelJob that the arguments stand for.
void lay_labels(const std::vector<std::string>& arguments);

}  // namespace swathe::ground
