#include "firmware/sender.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <vector>

#include "firmware/log.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using std::chrono::nanoseconds;

/// Each silence doubles the wait, up to this factor, so that repeats cannot choke a slow link.
constexpr int kMostBackOff = 16;

}  // namespace

Sender::Sender(Outbox& outbox, hal::VehicleLink& link, nanoseconds resend_after)
    : outbox_(outbox), link_(link), resend_after_(resend_after), patience_(resend_after) {}

nanoseconds Sender::advance(nanoseconds now) {
  follow_connection();
  take_acks(now);
  if (!window_.empty() && now - quiet_since_ >= patience_) {
    patience_ = std::min(2 * patience_, kMostBackOff * resend_after_);
    start_over();
  }
  if (connected()) fill_window(now);
  return window_.empty() ? hal::kForever : patience_ - (now - quiet_since_);
}

void Sender::follow_connection() {
  const std::uint64_t connection = link_.connection();
  if (connection == connection_) return;
  connection_ = connection;
  log_info(connected() ? "the link is up" : "the link is down");
  patience_ = resend_after_;
  start_over();
}

void Sender::take_acks(nanoseconds now) {
  std::vector<PacketId> stored;
  while (stored.size() < kWindowPackets) {
    const std::optional<std::string> bytes = link_.receive();
    if (!bytes) break;
    try {
      const Packet packet = unseal(*bytes);
      const Message message = decode_message(packet.payload);
      const Ack* ack = std::get_if<Ack>(&message);
      kernels::require(ack != nullptr, "it is not an acknowledgement");
      for (const std::uint64_t sequence : ack->sequences) {
        stored.push_back({packet.envelope.flight, sequence});
      }
    } catch (const std::invalid_argument& fault) {
      if (std::has_single_bit(++counts_.packets_refused)) {
        log_warning(kernels::join_text("refused a packet from the ground (",
                                       counts_.packets_refused, " so far): ", fault.what()));
      }
    }
  }
  outbox_.remove(stored);
  for (const PacketId& id : stored) {
    const auto entry = window_.extract(id);
    if (entry.empty()) continue;
    window_bytes_ -= entry.mapped();
    quiet_since_ = now;
    patience_ = resend_after_;
  }
  // An acknowledgement of an earlier sending can overtake the repeat.
  if (held_ && std::ranges::find(stored, held_->id) != stored.end()) held_.reset();
}

void Sender::fill_window(nanoseconds now) {
  while (window_.size() < kWindowPackets && window_bytes_ < kWindowBytes) {
    if (!held_) held_ = outbox_.next();
    if (!held_ || !link_.send(held_->bytes)) return;
    if (window_.empty()) quiet_since_ = now;
    const std::size_t bytes = held_->bytes.size();
    window_.emplace(held_->id, bytes);
    window_bytes_ += bytes;
    counts_.bytes_sent += bytes;
    ++counts_.packets_sent;
    held_.reset();
  }
}

void Sender::start_over() {
  outbox_.rewind();
  held_.reset();
  window_.clear();
  window_bytes_ = 0;
}

}  // namespace swathe::firmware
