#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "firmware/outbox/outbox.hpp"
#include "firmware/wire/send_window.hpp"
#include "hal/link/contacts.hpp"
#include "hal/link/link.hpp"

namespace swathe::firmware {

struct SenderOptions {
  std::chrono::nanoseconds resend_after = std::chrono::seconds(30);
  std::optional<double> rate_bit_s = {};
  std::size_t most_packet_bytes = kMostLinkPacketBytes;
  hal::Timetable contacts = {};  ///< Without any, the ground is always in sight.
  bool acknowledged = true;
  /// Without acknowledgements, a station that listens late still needs the legend.
  std::chrono::nanoseconds manifest_every = std::chrono::seconds(30);

  /// Under a cap, a packet is also kept to about a third of a second.
  std::size_t packet_bytes() const;
  /// How much may be unacknowledged.
  std::size_t window_bytes() const;
};

struct LinkCounts {
  std::uint64_t bytes_sent = 0;  ///< Repeats included.
  std::uint64_t packets_sent = 0;
  std::uint64_t packets_refused = 0;  ///< Of those from the ground.
};

/// Sends what an outbox holds, the most urgent first, within the cap and the contacts. It never
/// waits, and has no clock of its own.
class Sender {
 public:
  /// Takes a packet of a command, and notes in `receipt` what may be acknowledged.
  using CommandHook = std::function<void(Packet packet, Ack& receipt)>;

  Sender(Outbox& outbox, hal::VehicleLink& link, SenderOptions options,
         CommandHook on_command = {});

  /// Does all that can be done now, which counts from the start of the run. Returns how long it can
  /// be left alone if nothing happens on the link or in the outbox.
  std::chrono::nanoseconds advance(std::chrono::nanoseconds now, UnixTime date = {});

  /// With the rest of the preamble, unless that was repeated only a short while ago.
  void repeat_manifest();
  /// 0 while the link is down or out of contact.
  std::uint64_t connection() const { return connection_; }
  /// Whether everything is delivered.
  bool idle() const { return outbox_.size() == 0 && window_.empty() && receipts_.empty(); }
  /// Of the part "link", as of the last `advance`.
  hal::Condition condition() const;
  const LinkCounts& counts() const { return counts_; }

 private:
  void follow_connection(bool in_contact);
  void receive();
  void take_acknowledgement(std::uint64_t flight, const Ack& ack);
  void repeat_preamble(std::uint64_t flight);
  void watch_link(bool in_contact);
  std::chrono::nanoseconds transmit(std::chrono::nanoseconds now);
  bool has_packet();
  bool forget_delivered();

  Outbox& outbox_;
  hal::VehicleLink& link_;
  SenderOptions options_;
  CommandHook on_command_;
  SendWindow window_;
  std::deque<std::string> receipts_;
  std::vector<PacketId> delivered_;
  std::uint64_t connection_ = 0;
  std::chrono::nanoseconds free_at_{};  ///< When the cap allows the next packet.
  std::chrono::nanoseconds manifest_due_;
  std::map<std::uint64_t, std::chrono::nanoseconds> preamble_allowed_at_;  ///< By flight.
  LinkCounts counts_;

  std::chrono::nanoseconds now_{};  ///< Of the last `advance`.
  std::optional<std::chrono::nanoseconds> down_since_;
  std::optional<std::chrono::nanoseconds> unanswered_since_;
  std::chrono::nanoseconds dropping_until_{};
  std::uint64_t dropped_at_quota_ = 0;
};

}  // namespace swathe::firmware
