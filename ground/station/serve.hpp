#pragma once

#include <functional>
#include <stop_token>

#include "ground/station/station.hpp"

namespace swathe::ground {

/// Runs a station until `stop` is requested, sleeping while nothing arrives. Maps are published as
/// flights complete, every few seconds meanwhile, and at the end; `on_published` is told of each.
void serve(Station& station, hal::StationLink& link, const hal::Clock& clock,
           const std::stop_token& stop,
           const std::function<void(const FlightRecord&)>& on_published);

}  // namespace swathe::ground
