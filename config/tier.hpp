#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "pipeline/model/model.hpp"

namespace swathe::config {

/// The tier that a value of `budget.tier` names; nothing for auto. Throws std::invalid_argument.
std::optional<std::size_t> find_tier(const std::string& word, const pipeline::Model& model);

}  // namespace swathe::config
