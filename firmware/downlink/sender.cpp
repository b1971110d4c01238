#include "firmware/downlink/sender.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <utility>

#include "firmware/supervision/log.hpp"
#include "firmware/wire/receipts.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using std::chrono::nanoseconds;
using Seconds = std::chrono::duration<double>;

// Ten seconds can overshoot the cap by one packet and by the time made up, together under 5%.
constexpr double kPacketS = 0.35;
constexpr nanoseconds kMostMadeUp = std::chrono::milliseconds(100);

/// Twice the longest round trip that should still fill the link.
constexpr double kWindowS = 4;
constexpr double kLeastWindowBytes = 1 << 20;
constexpr double kMostWindowBytes = 64 << 20;
/// So that neither direction holds up the storing of products for long.
constexpr std::size_t kPacketsATurn = 256;

// A preamble is repeated at most this often, and takes at most this share of the cap.
constexpr nanoseconds kLeastPreambleGap = std::chrono::seconds(5);
constexpr double kPreambleShare = 0.1;

/// A link that comes back sooner is not reported.
constexpr nanoseconds kDownGrace = std::chrono::seconds(10);
constexpr nanoseconds kLeastAnswerGrace = std::chrono::seconds(30);
/// The outbox drops in bursts, and the condition must not flap between them.
constexpr nanoseconds kDroppingHold = std::chrono::minutes(1);

}  // namespace

std::size_t SenderOptions::packet_bytes() const {
  if (!rate_bit_s) return most_packet_bytes;
  return std::clamp(static_cast<std::size_t>(*rate_bit_s / 8 * kPacketS), kLeastLinkPacketBytes,
                    most_packet_bytes);
}

std::size_t SenderOptions::window_bytes() const {
  return static_cast<std::size_t>(
      std::clamp(rate_bit_s.value_or(0) / 8 * kWindowS, kLeastWindowBytes, kMostWindowBytes));
}

Sender::Sender(Outbox& outbox, hal::VehicleLink& link, SenderOptions options,
               CommandHook on_command)
    : outbox_(outbox),
      link_(link),
      options_(std::move(options)),
      on_command_(std::move(on_command)),
      window_({options_.packet_bytes(), options_.window_bytes(), options_.resend_after,
               options_.acknowledged}),
      manifest_due_(options_.manifest_every) {}

nanoseconds Sender::advance(nanoseconds now, UnixTime date) {
  const hal::Timetable::State contact = options_.contacts.at(now, date.time_since_epoch());
  const bool in_contact = contact.inside || options_.contacts.intervals.empty();
  now_ = now;
  follow_connection(in_contact);
  receive();
  nanoseconds rest = contact.lasts;
  if (connection_ != 0) {
    if (!options_.acknowledged && now >= manifest_due_) {
      repeat_manifest();
      manifest_due_ = now + options_.manifest_every;
    }
    window_.review(now);
    rest = std::min(rest, transmit(now));
    const nanoseconds due = options_.acknowledged ? window_.review(now) : manifest_due_;
    if (due != hal::kForever) rest = std::min(rest, due - now);
  }
  watch_link(in_contact);
  return forget_delivered() ? rest : std::min<nanoseconds>(rest, std::chrono::seconds(1));
}

void Sender::watch_link(bool in_contact) {
  const auto follow = [this](std::optional<nanoseconds>& since, bool holds) {
    since = holds ? std::optional(since.value_or(now_)) : std::nullopt;
  };
  follow(down_since_, in_contact && connection_ == 0);
  follow(unanswered_since_, options_.acknowledged && connection_ != 0 && !window_.empty());
  if (std::exchange(dropped_at_quota_, outbox_.dropped_at_quota()) != outbox_.dropped_at_quota())
    dropping_until_ = now_ + kDroppingHold;
}

hal::Condition Sender::condition() const {
  const auto has_lasted = [this](std::optional<nanoseconds> since, nanoseconds grace) {
    return since && now_ - *since >= grace;
  };
  const bool is_down = has_lasted(down_since_, kDownGrace);
  if (now_ < dropping_until_) {
    return {"link", is_down ? hal::PartState::failed : hal::PartState::degraded, "dropping",
            kernels::join_text("the outbox is at its quota and drops the least urgent messages; ",
                               is_down ? "the link is down" : "the link carries too little",
                               ", so raise storage.outbox_mib or send fewer products")};
  }
  if (is_down) {
    return {"link", hal::PartState::failed, "down",
            "the station cannot be reached, so messages wait in the outbox; check the radio, "
            "link.endpoint, the keys and that the station runs"};
  }
  if (has_lasted(unanswered_since_, std::max(kLeastAnswerGrace, 2 * options_.resend_after))) {
    return {"link", hal::PartState::failed, "refusing",
            "the link is up but the station acknowledges nothing, so messages wait in the outbox; "
            "the station's log may say why"};
  }
  return {"link"};
}

void Sender::repeat_manifest() {
  if (std::optional<Packet> manifest = outbox_.manifest()) window_.add(std::move(*manifest));
  repeat_preamble(outbox_.flight());
}

void Sender::repeat_preamble(std::uint64_t flight) {
  const auto allowed_at = preamble_allowed_at_.find(flight);
  if (allowed_at != preamble_allowed_at_.end() && now_ < allowed_at->second) return;
  double bits = 0;
  for (Packet& message : outbox_.preamble(flight)) {
    bits += 8 * static_cast<double>(message.payload.size());
    window_.add(std::move(message));
  }
  if (bits == 0) return;
  const Seconds gap(options_.rate_bit_s ? bits / *options_.rate_bit_s / kPreambleShare : 0);
  preamble_allowed_at_[flight] =
      now_ + std::max(kLeastPreambleGap, std::chrono::ceil<nanoseconds>(gap));
}

void Sender::take_acknowledgement(std::uint64_t flight, const Ack& ack) {
  window_.acknowledge(flight, ack);
  if (!ack.sequences.empty() || !ack.fragments.empty()) unanswered_since_.reset();
  if (ack.wants_preamble) repeat_preamble(flight);
}

void Sender::follow_connection(bool in_contact) {
  const std::uint64_t number = link_.connection();
  const std::uint64_t connection = in_contact ? number : 0;
  if (connection == connection_) return;
  connection_ = connection;
  log_info(connection != 0 ? "the link is up" : "the link is down");
  window_.start_over();
  if (options_.acknowledged) preamble_allowed_at_.clear();  // It may be another station.
  receipts_.clear();
}

void Sender::receive() {
  Ack receipt;
  for (std::size_t count = 0; count < kPacketsATurn; ++count) {
    const std::optional<std::string> bytes = link_.receive();
    if (!bytes) break;
    try {
      Packet packet = unseal(*bytes, kMostLinkPacketBytes);
      if (packet.envelope.flight == 0 && on_command_) {
        kernels::require(packet.envelope.vehicle == outbox_.vehicle(), "it is for another vehicle");
        on_command_(std::move(packet), receipt);
        continue;
      }
      const Message message = decode_message(packet.payload);
      const Ack* ack = std::get_if<Ack>(&message);
      kernels::require(ack != nullptr, "it is not an acknowledgement");
      take_acknowledgement(packet.envelope.flight, *ack);
    } catch (const std::invalid_argument& fault) {
      if (std::has_single_bit(++counts_.packets_refused)) {
        log_warning(kernels::join_text("refused a packet from the ground (",
                                       counts_.packets_refused, " so far): ", fault.what()));
      }
    }
  }
  for (std::string& packet : seal_receipts(outbox_.vehicle(), 0, receipt)) {
    if (receipts_.size() < kPacketsATurn) receipts_.push_back(std::move(packet));
  }
}

/// Returns how long until the cap allows a packet that is waiting.
nanoseconds Sender::transmit(nanoseconds now) {
  for (std::size_t count = 0; count < kPacketsATurn; ++count) {
    if (receipts_.empty() && !has_packet()) return hal::kForever;
    if (free_at_ > now) return free_at_ - now;
    const std::string packet = receipts_.empty() ? window_.next() : receipts_.front();
    if (!link_.send(packet)) return hal::kForever;
    receipts_.empty() ? window_.sent(now) : receipts_.pop_front();
    counts_.bytes_sent += packet.size();
    ++counts_.packets_sent;
    if (!options_.rate_bit_s) continue;
    const auto bits = static_cast<double>(8 * (packet.size() + link_.framing_bytes()));
    free_at_ = std::max(free_at_, now - kMostMadeUp) +
               std::chrono::ceil<nanoseconds>(Seconds(bits / *options_.rate_bit_s));
  }
  return {};
}

bool Sender::has_packet() {
  if (window_.full()) return false;
  // The window ignores a message that it already has, such as a repeated manifest.
  while (std::optional<Packet> message = outbox_.next(window_.next_priority())) {
    window_.add(std::move(*message));
  }
  return window_.next_priority().has_value();
}

bool Sender::forget_delivered() {
  for (const PacketId& id : window_.take_finished()) delivered_.push_back(id);
  try {
    outbox_.remove(delivered_);
  } catch (const hal::DiskFull&) {
    return false;
  }
  delivered_.clear();
  return true;
}

}  // namespace swathe::firmware
