#pragma once

#include <optional>

#include "config/mission.hpp"
#include "firmware/preflight/contact_forecast.hpp"
#include "firmware/preflight/findings.hpp"
#include "firmware/preflight/line_flow.hpp"
#include "firmware/preflight/product_sample.hpp"

namespace swathe::firmware {

struct LinkForecast {
  double products_bit_s = 0;              ///< With health, and all that packets add.
  bool is_noise = false;                  ///< See ProductSample.
  std::optional<double> link_bit_s = {};  ///< The mean, gaps included. Nothing if unlimited.
  ContactForecast contacts = {};
  double outbox_room_bytes = 0;
  double outbox_lasts_unheard_s = 0;          ///< If nothing is delivered.
  std::optional<double> outbox_lasts_s = {};  ///< With the link as planned. Nothing: for ever.
};

/// Of the part "link", and of the outbox, which can take `outbox_room_bytes` more.
LinkForecast judge_link(const config::Mission& mission, const ProductSample& sample,
                        const LineFlow& flow, const ContactForecast& contacts,
                        double outbox_room_bytes, Findings& findings);

}  // namespace swathe::firmware
