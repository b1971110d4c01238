#include "firmware/downlink/downlink.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "firmware/supervision/log.hpp"

namespace swathe::firmware {
namespace {

using std::chrono::nanoseconds;

/// Long enough for a good link to deliver the last tile, and too short to be noticed.
constexpr nanoseconds kFarewell = std::chrono::milliseconds(300);
constexpr nanoseconds kFullDiskRetry = std::chrono::seconds(1);
/// Health goes before everything, so hours of it must not pile up out of contact.
constexpr int kRarerOutOfContact = 10;
constexpr nanoseconds kReviewEvery = std::chrono::milliseconds(250);

class Downlink {
 public:
  Downlink(const DownlinkParts& parts, const DownlinkOptions& options, std::stop_token stop)
      : parts_(parts),
        options_(options),
        stop_(std::move(stop)),
        sender_(parts.outbox, parts.link, options.sender,
                std::bind_front(&Commander::receive, &parts.commander)) {}

  DownlinkReport run() {
    for (;;) {
      store();
      parts_.pulses.downlink.beat();
      // Processing is waiting for the disk, and a restart would not make room on it.
      if (stalled_) parts_.pulses.processing.beat();
      nanoseconds rest = sender_.advance(now(), parts_.timetable_date());
      bool has_results = run_commands();
      if (has_results) review_due_ = {};
      has_results = attend_service() || has_results;
      rest = std::min(rest, review_parts());
      if (!stalled_ && !parts_.commander.lacks_room())
        rest = std::min(rest, parts_.commander.next_timed_in());
      if (draining_since_ && (!parts_.service || stop_.stop_requested())) {
        if (sender_.idle() && unstored_.empty() && parts_.commander.idle()) break;
        const nanoseconds left = drain_time_left();
        if (left <= nanoseconds(0)) break;
        rest = std::min(rest, left);
      }
      if (!unstored_.empty() || parts_.commander.lacks_room())
        rest = std::min(rest, kFullDiskRetry);
      rest = std::min(rest, report_health());
      if (!has_results) parts_.link.wait(rest);
    }
    if (parts_.service) parts_.outbox.add(unstored_);
    report_.link = sender_.counts();
    report_.messages_dropped = parts_.outbox.dropped();
    report_.commands_repeated = parts_.commander.repeats();
    return report_;
  }

 private:
  nanoseconds now() const { return parts_.clock.now() - start_; }

  /// While the disk takes nothing, products wait here and hold back those behind them.
  void store() {
    if (!draining_since_ && (unstored_.empty() || stop_.stop_requested())) take_products();
    const std::size_t added = parts_.outbox.add(unstored_);
    const nanoseconds stored = parts_.clock.now();
    for (const OutboxEntry& product : std::span(unstored_).first(added)) {
      if (product.captured) report_.latency.add(stored - *product.captured);
      if (product.progress) report_.last_stored = stored;
    }
    unstored_.erase(unstored_.begin(), unstored_.begin() + static_cast<std::ptrdiff_t>(added));
    if (!std::exchange(stalled_, !unstored_.empty()) && stalled_) {
      log_warning("the outbox's disk is full and nothing more can be dropped; waiting for room");
    }
  }

  void take_products() {
    OutboxQueue::Batch batch = parts_.products.take();
    pass_on(batch.products);
    std::ranges::move(batch.products, std::back_inserter(unstored_));
    if (!batch.last) return;
    draining_since_ = now();
    review_due_ = {};
    if (!options_.sender.acknowledged) sender_.repeat_manifest();
  }

  void pass_on(const std::vector<OutboxEntry>& entries) const {
    if (parts_.overhear) std::ranges::for_each(entries, std::cref(parts_.overhear));
  }

  bool run_commands() {
    // A command may have much to send, which must not pile up in memory.
    if (stalled_) return false;
    std::vector<OutboxEntry> results = parts_.commander.advance([this] { return health(); });
    std::ranges::move(results, std::back_inserter(unstored_));
    return !results.empty();
  }

  bool attend_service() {
    if (!parts_.service || !unstored_.empty() || stop_.stop_requested()) return false;
    unstored_ = parts_.service(draining_since_.has_value());
    return !unstored_.empty();
  }

  /// Returns how long until it is due again.
  nanoseconds review_parts() {
    if (!parts_.review_parts) return hal::kForever;
    if (now() < review_due_) return review_due_ - now();
    review_due_ = now() + kReviewEvery;
    std::vector<OutboxEntry> events =
        parts_.review_parts({parts_.outbox.condition(), sender_.condition()});
    if (events.empty()) return kReviewEvery;
    has_news_ = true;
    pass_on(events);
    // They must not wait behind products that the disk refuses, nor be lost if it refuses them too.
    const auto added = static_cast<std::ptrdiff_t>(parts_.outbox.add(events));
    std::move(events.begin() + added, events.end(), std::back_inserter(unstored_));
    return {};
  }

  nanoseconds drain_time_left() const {
    nanoseconds limit = options_.drain_timeout;
    if (stop_.stop_requested()) limit = sender_.connection() != 0 ? kFarewell : nanoseconds(0);
    return limit - (now() - draining_since_.value_or(now()));
  }

  Health health() const {
    Health health = parts_.health();
    const Outbox& outbox = parts_.outbox;
    health.lines_seen = std::max(health.lines_seen, outbox.progress().lines);
    health.lines_lost = std::max(health.lines_lost, outbox.progress().lines_lost);
    health.outbox_messages = outbox.size();
    health.outbox_bytes = outbox.bytes();
    health.bytes_sent = sender_.counts().bytes_sent;
    health.packets_refused = sender_.counts().packets_refused;
    health.commands_repeated = parts_.commander.repeats();
    health.packet_bytes = static_cast<std::uint32_t>(options_.sender.packet_bytes());
    return health;
  }

  /// Returns how long until it is due again. It is also due when a part has changed, and on each
  /// new connection, which tells the station where to send commands.
  nanoseconds report_health() {
    if (!options_.health_every || stop_.stop_requested()) return hal::kForever;
    const std::uint64_t connection = sender_.connection();
    const bool is_new = std::exchange(connection_, connection) != connection && connection != 0;
    const nanoseconds every = *options_.health_every * (connection == 0 ? kRarerOutOfContact : 1);
    const bool is_urgent = is_new || (has_news_ && connection != 0);
    if (!is_urgent && now() - health_time_ < every) return every - (now() - health_time_);
    health_time_ = now();
    // On a slow link, health would otherwise crowd everything else out.
    if (connection != 0 && last_health_ && parts_.outbox.holds(*last_health_)) return every;
    has_news_ = false;
    const Health state = health();
    const OutboxEntry product{.payload = encode_message(state), .tier = state.tier};
    last_health_ = {parts_.outbox.flight(), parts_.outbox.next_sequence()};
    parts_.outbox.add({&product, 1});
    return {};
  }

  const DownlinkParts& parts_;
  const DownlinkOptions& options_;
  std::stop_token stop_;
  Sender sender_;
  nanoseconds start_ = parts_.start.value_or(parts_.clock.now());
  std::vector<OutboxEntry> unstored_;
  bool stalled_ = false;
  std::optional<nanoseconds> draining_since_;
  std::uint64_t connection_ = 0;
  nanoseconds health_time_{};
  std::optional<PacketId> last_health_;
  nanoseconds review_due_{};
  bool has_news_ = false;
  DownlinkReport report_;
};

}  // namespace

DownlinkReport run_downlink(const DownlinkParts& parts, const DownlinkOptions& options,
                            const std::stop_token& stop) {
  const std::stop_callback wake_on_stop(stop, [&parts] { parts.link.wake(); });
  return Downlink(parts, options, stop).run();
}

}  // namespace swathe::firmware
