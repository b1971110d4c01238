#pragma once

#include <string>

#include <nlohmann/json.hpp>

#include "firmware/preflight/preflight.hpp"

// The part of a check's report that follows the tiers. docs/preflight.md lists the JSON keys.
namespace swathe::firmware {

std::string preflight_text(const Preflight& found);
nlohmann::ordered_json preflight_json(const Preflight& found);

}  // namespace swathe::firmware
