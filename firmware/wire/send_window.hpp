#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "firmware/wire/message.hpp"
#include "firmware/wire/packet.hpp"

namespace swathe::firmware {

/// The messages on their way to the other end. It cuts them into packets, gives out the most urgent
/// first, and gives out again those that were lost. It has no link and no clock.
///
/// The link keeps order, so a packet counts as lost once a later one is acknowledged, or after a
/// silence.
class SendWindow {
 public:
  struct Options {
    std::size_t packet_bytes = 0;
    std::size_t window_bytes = 0;  ///< The most that may be unacknowledged.
    /// The silence after which all is sent again. Each further one doubles it, up to 16 times.
    std::chrono::nanoseconds resend_after{};
    bool acknowledged = true;  ///< Otherwise a message is done once it is sent.
  };

  explicit SendWindow(const Options& options)
      : options_(options), patience_(options.resend_after) {}

  void add(Packet message);
  bool empty() const { return messages_.empty(); }
  bool full() const { return in_flight_bytes_ >= options_.window_bytes; }

  /// Of the packet that is next. Nothing if none is due.
  std::optional<Priority> next_priority() const;
  /// These need a packet to be due. `next` changes nothing; `sent` says that it has left.
  std::string next() const;
  void sent(std::chrono::nanoseconds now);

  void acknowledge(std::uint64_t flight, const Ack& ack);
  /// Finds what was lost. Call it once the acknowledgements at hand are in. Returns when it must be
  /// called again if nothing else happens, or the greatest time for never.
  std::chrono::nanoseconds review(std::chrono::nanoseconds now);
  /// For a new connection: nothing in flight will be acknowledged.
  void start_over();

  /// The messages that were finished since the last call.
  std::vector<PacketId> take_finished() { return std::exchange(finished_, {}); }

 private:
  struct InFlight {
    PacketId id;
    std::uint32_t fragment = 0;
    std::size_t bytes = 0;
    std::uint64_t serial = 0;
  };
  using Rank = std::pair<Priority, std::uint64_t>;

  struct Outgoing {
    Packet whole;
    Rank rank;
    std::uint32_t fragments = 1;
    std::uint32_t first_unsent = 0;
    std::set<std::uint32_t> lost = {};
    std::map<std::uint32_t, std::list<InFlight>::iterator> in_flight = {};
    std::uint64_t repeats = 0;

    bool has_due() const { return !lost.empty() || first_unsent < fragments; }
    std::uint32_t due() const { return lost.empty() ? first_unsent : *lost.begin(); }
  };

  void land(Outgoing& message, std::uint32_t fragment);
  void repeat(Outgoing& message, std::uint64_t fragments);
  void finish(const PacketId& id);

  Options options_;
  std::map<PacketId, Outgoing> messages_;
  std::map<Rank, PacketId> due_;
  std::map<Rank, PacketId> resting_;  ///< Lost so often that the other end may be refusing them.
  std::list<InFlight> in_flight_;     ///< In the order sent.
  std::size_t in_flight_bytes_ = 0;
  std::vector<PacketId> finished_;
  std::uint64_t serial_ = 0;
  std::uint64_t last_heard_serial_ = 0;
  bool heard_ = false;
  std::chrono::nanoseconds quiet_since_{};
  std::chrono::nanoseconds patience_;
  std::optional<std::chrono::nanoseconds> rest_until_;
};

}  // namespace swathe::firmware
