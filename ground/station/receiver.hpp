#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "firmware/wire/fragments.hpp"
#include "ground/station/archive.hpp"
#include "ground/station/uplink.hpp"
#include "hal/clock/clock.hpp"

namespace swathe::ground {

/// Since the station started.
struct StationCounts {
  std::uint64_t bytes = 0;
  std::uint64_t stored = 0;  ///< Whole messages.
  std::uint64_t duplicates = 0;
  std::uint64_t refused = 0;  ///< For any cause. The next three are among them.
  std::uint64_t damaged = 0;
  std::uint64_t oversized = 0;
  std::uint64_t other_version = 0;
  std::uint64_t unknown_keys = 0;  ///< Connections, which never got as far as a packet.
  /// When the last new product was stored. Health and events are not products.
  std::optional<std::chrono::nanoseconds> last_arrival = {};
};

/// A whole message that the archive has taken.
struct StoredMessage {
  std::uint64_t entry = 0;
  firmware::Packet packet;
  firmware::AnyMessage message;
};

/// A station's side of the protocol: joins fragments, stores messages, acknowledges them, and sends
/// commands.
class Receiver {
 public:
  using Warn = std::function<void(std::string_view message)>;

  /// `archive`, `link` and `clock` must outlive it.
  Receiver(const std::filesystem::path& folder, Archive& archive, hal::StationLink& link,
           const hal::Clock& clock, Warn warn);

  /// Deals with some of the packets that have arrived, and never waits for the link. Gives the new
  /// messages.
  std::vector<StoredMessage> receive();
  /// How long it can be left alone while nothing arrives.
  std::chrono::nanoseconds poll_interval() const {
    return uplink_.active() ? Uplink::kInterval : hal::kForever;
  }

  void refuse(const std::invalid_argument& fault);
  const StationCounts& counts() const { return counts_; }

 private:
  void store(firmware::Packet packet, std::string_view bytes, firmware::Ack& receipt);
  void count_unknown_keys();

  Archive& archive_;
  hal::StationLink& link_;
  const hal::Clock& clock_;
  Warn warn_;
  firmware::Reassembler reassembler_;
  Uplink uplink_;
  std::vector<StoredMessage> stored_;
  bool has_new_product_ = false;
  StationCounts counts_;
};

}  // namespace swathe::ground
