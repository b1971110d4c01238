#pragma once

#include "firmware/flight_budget.hpp"

namespace swathe::firmware {

inline pipeline::GovernorSettings orders_of(const config::Budget& budget,
                                            const pipeline::Model& model,
                                            const hal::MeterInfo& meters) {
  return governor_settings(budget, model, meters);
}

}  // namespace swathe::firmware
