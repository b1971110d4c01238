#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>

#include "firmware/commands/commander.hpp"
#include "firmware/downlink/latency_histogram.hpp"
#include "firmware/downlink/sender.hpp"
#include "firmware/outbox/outbox.hpp"
#include "firmware/outbox/queue.hpp"
#include "firmware/supervision/pulse.hpp"
#include "hal/clock/clock.hpp"
#include "hal/link/link.hpp"

namespace swathe::firmware {

struct DownlinkOptions {
  /// How long to wait for acknowledgements after the last product.
  std::chrono::nanoseconds drain_timeout = hal::kForever;
  SenderOptions sender = {};
  std::optional<std::chrono::nanoseconds> health_every = {};
  std::uint64_t quota_bytes = Outbox::kDefaultQuotaBytes;
};

struct DownlinkReport {
  LinkCounts link;
  LatencyHistogram latency;  ///< From the capture of a tile's last line to the outbox.
  std::chrono::nanoseconds last_stored{};
  std::uint64_t messages_dropped = 0;
  std::uint64_t commands_repeated = 0;
};

struct DownlinkParts {
  OutboxQueue& products;
  Outbox& outbox;
  Commander& commander;
  hal::VehicleLink& link;
  const hal::Clock& clock;
  Pulses& pulses;
  std::function<Health()> health;  ///< All of it but the outbox and the link.
  /// Takes the conditions of the disk and the link, and returns an event for each part that has
  /// changed.
  std::function<std::vector<OutboxEntry>(std::vector<hal::Condition>)> review_parts = {};
  std::function<UnixTime()> timetable_date = date_now;
  /// Sees each product and event on its way to the outbox.
  std::function<void(const OutboxEntry&)> overhear = {};
  /// Gives more to send. While there is one, only a stop ends the downlink.
  std::function<std::vector<OutboxEntry>(bool has_stored_all_products)> service = {};
  /// On the clock: what contacts that have no dates count from, if that is not now.
  std::optional<std::chrono::nanoseconds> start = {};
};

/// The downlink thread: stores products and sends them, takes commands and reports health, until
/// the queue is closed and the outbox is empty or the drain timeout has passed. After a stop it
/// still stores every product, but waits for the ground only a moment.
DownlinkReport run_downlink(const DownlinkParts& parts, const DownlinkOptions& options,
                            const std::stop_token& stop);

}  // namespace swathe::firmware
