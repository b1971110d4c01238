#pragma once

#include <optional>
#include <string_view>

#include "ground/web/web_server.hpp"

namespace swathe::ground {

/// One of the files that are built into the program, by its name. An empty name is the page.
std::optional<WebContent> page_file(std::string_view name);

/// leaflet.js or leaflet.css, from the distribution's package or the folder SWATHE_LEAFLET.
std::optional<WebContent> leaflet_file(std::string_view name);
bool has_leaflet();

}  // namespace swathe::ground
