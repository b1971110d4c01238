#include "firmware/wire/send_window.hpp"

#include <algorithm>

#include "firmware/wire/fragments.hpp"
#include "firmware/wire/limits.hpp"

namespace swathe::firmware {
namespace {

using std::chrono::nanoseconds;

constexpr int kMostBackOff = 16;
/// A message that has been sent this many times over is tried only once every `resend_after`.
constexpr std::uint64_t kMostQuickRounds = 8;

}  // namespace

void SendWindow::add(Packet message) {
  const PacketId id{message.envelope.flight, message.envelope.sequence};
  const Rank rank{message.envelope.priority, ++serial_};
  const std::uint32_t fragments = count_fragments(message, options_.packet_bytes);
  if (messages_.emplace(id, Outgoing{std::move(message), rank, fragments}).second) {
    due_.emplace(rank, id);
  }
}

std::optional<Priority> SendWindow::next_priority() const {
  if (due_.empty()) return {};
  return due_.begin()->first.first;
}

std::string SendWindow::next() const {
  const Outgoing& message = messages_.at(due_.begin()->second);
  return seal_fragment(message.whole, message.due(), message.fragments);
}

void SendWindow::sent(nanoseconds now) {
  const PacketId id = due_.begin()->second;
  Outgoing& message = messages_.at(id);
  const std::uint32_t fragment = message.due();
  if (message.lost.erase(fragment) == 0) ++message.first_unsent;
  if (!message.has_due()) due_.erase(message.rank);
  if (!options_.acknowledged) {
    if (!message.has_due()) finish(id);
    return;
  }
  if (in_flight_.empty()) quiet_since_ = now;
  // A small packet takes as much memory to keep track of as a larger one.
  const std::size_t bytes =
      std::max(message.whole.payload.size() / message.fragments, kLeastLinkPacketBytes);
  message.in_flight[fragment] =
      in_flight_.insert(in_flight_.end(), {id, fragment, bytes, ++serial_});
  in_flight_bytes_ += bytes;
}

void SendWindow::acknowledge(std::uint64_t flight, const Ack& ack) {
  const auto hear = [this](const InFlight& packet) {
    last_heard_serial_ = std::max(last_heard_serial_, packet.serial);
    heard_ = true;
  };
  for (const auto& [sequence, fragment] : ack.fragments) {
    const auto found = messages_.find({flight, sequence});
    if (found == messages_.end()) continue;
    Outgoing& message = found->second;
    if (!message.in_flight.contains(fragment)) continue;
    hear(*message.in_flight[fragment]);
    land(message, fragment);
    if (message.has_due() || !message.in_flight.empty()) continue;
    // Every fragment arrived and the whole did not, so the other end has forgotten some.
    message.first_unsent = 0;
    repeat(message, message.fragments);
  }
  for (const std::uint64_t sequence : ack.sequences) {
    const auto found = messages_.find({flight, sequence});
    if (found == messages_.end()) continue;
    // Which of its packets completed it is not known, so only the earliest counts as heard.
    std::optional<InFlight> earliest;
    for (const auto& [fragment, packet] : found->second.in_flight) {
      if (!earliest || packet->serial < earliest->serial) earliest = *packet;
    }
    if (earliest) hear(*earliest);
    finish(found->first);
  }
}

nanoseconds SendWindow::review(nanoseconds now) {
  if (std::exchange(heard_, false)) {
    quiet_since_ = now;
    patience_ = options_.resend_after;
  }
  if (!in_flight_.empty() && now - quiet_since_ >= patience_) {
    patience_ = std::min(2 * patience_, kMostBackOff * options_.resend_after);
    last_heard_serial_ = ++serial_;
  }
  while (!in_flight_.empty() && in_flight_.front().serial < last_heard_serial_) {
    const InFlight packet = in_flight_.front();
    Outgoing& message = messages_.at(packet.id);
    land(message, packet.fragment);
    message.lost.insert(packet.fragment);
    repeat(message, 1);
  }

  if (rest_until_ && now >= *rest_until_) due_.merge(resting_);
  if (resting_.empty()) rest_until_.reset();
  if (!resting_.empty() && !rest_until_) rest_until_ = now + options_.resend_after;
  return std::min(in_flight_.empty() ? nanoseconds::max() : quiet_since_ + patience_,
                  rest_until_.value_or(nanoseconds::max()));
}

void SendWindow::start_over() {
  patience_ = options_.resend_after;
  for (auto& [id, message] : messages_) {
    for (const auto& [fragment, packet] : message.in_flight) message.lost.insert(fragment);
    message.in_flight.clear();
    message.repeats = 0;
    due_.emplace(message.rank, id);
  }
  resting_.clear();
  in_flight_.clear();
  in_flight_bytes_ = 0;
}

void SendWindow::land(Outgoing& message, std::uint32_t fragment) {
  const auto packet = message.in_flight.extract(fragment).mapped();
  in_flight_bytes_ -= packet->bytes;
  in_flight_.erase(packet);
}

void SendWindow::repeat(Outgoing& message, std::uint64_t fragments) {
  message.repeats += fragments;
  const bool rests = message.repeats > kMostQuickRounds * message.fragments;
  if (rests) due_.erase(message.rank);
  const Envelope& envelope = message.whole.envelope;
  (rests ? resting_ : due_).emplace(message.rank, PacketId{envelope.flight, envelope.sequence});
}

void SendWindow::finish(const PacketId& id) {
  auto entry = messages_.extract(id);
  Outgoing& message = entry.mapped();
  while (!message.in_flight.empty()) land(message, message.in_flight.begin()->first);
  due_.erase(message.rank);
  resting_.erase(message.rank);
  finished_.push_back(entry.key());
}

}  // namespace swathe::firmware
