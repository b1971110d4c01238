#pragma once

#include <chrono>
#include <stop_token>

#include "firmware/latency_histogram.hpp"
#include "firmware/outbox.hpp"
#include "firmware/product_queue.hpp"
#include "firmware/sender.hpp"
#include "hal/clock/clock.hpp"
#include "hal/link/link.hpp"

namespace swathe::firmware {

struct DownlinkOptions {
  /// How long to wait for acknowledgements after the last product.
  std::chrono::nanoseconds drain_timeout = hal::kForever;
  std::chrono::nanoseconds resend_after = std::chrono::seconds(30);
};

struct DownlinkReport {
  LinkCounts link;
  LatencyHistogram latency;  ///< From the capture of a tile's last line to the outbox.
  std::chrono::nanoseconds last_stored{};
};

/// The downlink thread: stores products and sends them, until the queue is closed and the outbox is
/// empty or the drain timeout has passed. After a stop it still stores every product, but waits for
/// the ground only a moment.
DownlinkReport run_downlink(ProductQueue& products, Outbox& outbox, hal::VehicleLink& link,
                            const hal::Clock& clock, const DownlinkOptions& options,
                            const std::stop_token& stop);

}  // namespace swathe::firmware
