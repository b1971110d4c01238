#pragma once

#include <functional>
#include <stop_token>

#include "firmware/flight_service_hooks.hpp"
#include "firmware/swathed/sensors.hpp"
#include "pipeline/model/model.hpp"

namespace swathe::firmware {

/// Throws std::invalid_argument if the mission's keys for the service do not fit its others, or the
/// model.
void check_service(const config::Mission& mission, const pipeline::Model& model);

using FlyForService = std::function<void(const config::Mission&, Sensors, const ServiceHooks&,
                                         const std::stop_token&)>;

/// Runs the service between captures until it is stopped. It closes the `camera`, which shows that
/// the mission can capture, and opens it again for each capture.
void run_service(const config::Mission& mission, const pipeline::Model& model, Sensors camera,
                 const Driver& driver, const FlyForService& fly, const std::stop_token& stop);

}  // namespace swathe::firmware
