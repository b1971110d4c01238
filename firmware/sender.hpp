#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>

#include "firmware/outbox.hpp"
#include "hal/link/link.hpp"

namespace swathe::firmware {

struct LinkCounts {
  std::uint64_t bytes_sent = 0;  ///< Repeats included.
  std::uint64_t packets_sent = 0;
  std::uint64_t packets_refused = 0;  ///< Of those from the ground.
};

/// Sends what an outbox holds until the ground has acknowledged it. It never waits, and has no
/// clock of its own.
class Sender {
 public:
  /// Sending pauses once so much is unacknowledged.
  static constexpr std::size_t kWindowPackets = 256;
  static constexpr std::size_t kWindowBytes = std::size_t{1} << 20U;

  /// Unacknowledged packets are sent again after each reconnection, and after `resend_after`
  /// without any acknowledgement.
  Sender(Outbox& outbox, hal::VehicleLink& link, std::chrono::nanoseconds resend_after);

  /// Does all that can be done now. Returns how long it can be left alone if nothing happens on the
  /// link or in the outbox.
  std::chrono::nanoseconds advance(std::chrono::nanoseconds now);

  bool connected() const { return connection_ != 0; }
  const LinkCounts& counts() const { return counts_; }

 private:
  void follow_connection();
  void take_acks(std::chrono::nanoseconds now);
  void fill_window(std::chrono::nanoseconds now);
  void start_over();

  Outbox& outbox_;
  hal::VehicleLink& link_;
  std::chrono::nanoseconds resend_after_;
  std::chrono::nanoseconds patience_;
  std::chrono::nanoseconds quiet_since_{};
  std::uint64_t connection_ = 0;
  std::optional<StoredPacket> held_;        ///< Taken from the outbox, but the link was full.
  std::map<PacketId, std::size_t> window_;  ///< The size of each unacknowledged packet.
  std::size_t window_bytes_ = 0;
  LinkCounts counts_;
};

}  // namespace swathe::firmware
