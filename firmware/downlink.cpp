#include "firmware/downlink.hpp"

#include <algorithm>
#include <optional>

namespace swathe::firmware {
namespace {

using std::chrono::nanoseconds;

/// Long enough for a good link to deliver the last tile, and too short to be noticed.
constexpr nanoseconds kFarewell = std::chrono::milliseconds(300);

}  // namespace

DownlinkReport run_downlink(ProductQueue& products, Outbox& outbox, hal::VehicleLink& link,
                            const hal::Clock& clock, const DownlinkOptions& options,
                            const std::stop_token& stop) {
  const std::stop_callback wake_on_stop(stop, [&link] { link.wake(); });
  Sender sender(outbox, link, options.resend_after);
  DownlinkReport report;
  std::optional<nanoseconds> draining_since;
  for (;;) {
    const ProductQueue::Batch batch = products.take();
    outbox.add(batch.products);
    const nanoseconds now = clock.now();
    for (const Product& product : batch.products) {
      if (product.captured) report.latency.add(now - *product.captured);
      report.last_stored = now;
    }

    nanoseconds rest = sender.advance(now);
    if (batch.last) {
      draining_since = draining_since.value_or(now);
      nanoseconds limit = options.drain_timeout;
      if (stop.stop_requested()) limit = sender.connected() ? kFarewell : nanoseconds(0);
      const nanoseconds left = limit - (now - *draining_since);
      if (outbox.size() == 0 || left <= nanoseconds(0)) break;
      if (limit != hal::kForever) rest = std::min(rest, left);
    }
    link.wait(rest);
  }
  report.link = sender.counts();
  return report;
}

}  // namespace swathe::firmware
