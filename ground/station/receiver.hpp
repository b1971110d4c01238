#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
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
  std::uint64_t unstored = 0;  ///< Packets that came while the archive could not take them.
};

/// A station's side of the protocol: joins fragments, stores messages, acknowledges them, and sends
/// commands.
class Receiver {
 public:
  struct Arrival {
    Uplink::Sender sender;
    std::string bytes;
  };
  using Batch = std::vector<Arrival>;

  /// All but `folder` must outlive it.
  Receiver(const std::filesystem::path& folder, Archive& archive, hal::StationLink& link,
           const hal::Clock& clock, Troubles& troubles);

  /// Some of the packets that have arrived. Never waits for the link.
  Batch take_batch();
  /// Stores them, sends commands, and acknowledges. Gives the new messages. If the archive fails or
  /// is displaced it throws, having acknowledged nothing, and the batch may be given again.
  std::vector<StoredMessage> receive(const Batch& batch);
  void send_commands() { uplink_.advance(clock_.now()); }
  /// How long it can be left alone while nothing arrives.
  std::chrono::nanoseconds poll_interval() const {
    return uplink_.active() ? Uplink::kInterval : hal::kForever;
  }

  void refuse(const std::invalid_argument& fault);
  const StationCounts& counts() const { return counts_; }

 private:
  void store(const Arrival& arrival, firmware::Packet packet, firmware::Ack& receipt,
             std::vector<StoredMessage>& stored);
  void check_repeat(const firmware::Packet& packet, std::string_view bytes);
  void count(const std::vector<StoredMessage>& stored);
  bool lacks_preamble(std::uint64_t flight);
  void count_unknown_keys();

  std::filesystem::path folder_;
  Archive& archive_;
  hal::StationLink& link_;
  const hal::Clock& clock_;
  Troubles& troubles_;
  firmware::Reassembler reassembler_;
  Uplink uplink_;
  /// For each flight that needs a codebook or has sent one, whether it is here.
  std::map<std::uint64_t, bool> has_codebook_;
  std::set<std::uint64_t> flights_with_reused_numbers_;
  StationCounts counts_;
  std::size_t pending_packets_ = 0;  ///< Of the last batch, until it is stored.
};

}  // namespace swathe::ground
