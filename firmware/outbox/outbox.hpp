#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "firmware/outbox/entry.hpp"
#include "hal/database/database.hpp"

namespace swathe::firmware {

/// What two runs must share to be one flight.
struct FlightIdentity {
  std::string vehicle;
  std::string source;  ///< Empty for lines that cannot come again.
  std::uint32_t model_id = 0;
  std::size_t tile_lines = 0;
  /// How a line's bytes are laid out, as text. Deferred tiles can only be read under the same.
  std::string layout = {};
};

/// A flight that had not ended when another began.
struct EarlierFlight {
  std::uint64_t id = 0;
  FlightIdentity identity;  ///< Its layout is empty if the first release flew it.
  Progress progress = {};
  std::optional<Manifest> manifest = {};  ///< Its latest. Nothing if that is damaged.
  UnixTime last_stored{};                 ///< By the system's clock. 1970 where unknown.
};

/// The messages that the ground has not yet acknowledged, of this flight and of earlier ones, and
/// how far this flight has come. Both change together, so a power cut never parts them.
///
/// At its quota or on a full disk it drops the oldest messages of the lowest priority, and adds a
/// Dropped that lists them.
class Outbox {
 public:
  static constexpr std::int32_t kFormatVersion = 1;
  static constexpr std::uint64_t kDefaultQuotaBytes = std::uint64_t{1} << 30U;

  explicit Outbox(const std::filesystem::path& folder,
                  std::uint64_t quota_bytes = kDefaultQuotaBytes);

  /// Goes on with the last flight if it has this identity and the ground does not yet have all of
  /// it, and returns true. Otherwise begins a new flight with the manifest.
  bool resume_or_begin(const FlightIdentity& identity, OutboxEntry manifest);

  /// Oldest first: the flight before this one if it had not ended, and any before that which
  /// still have deferred lines. Entries may be added to them. One is forgotten once it has ended.
  std::vector<EarlierFlight> earlier_flights();

  /// Of the part "disk", as far as the outbox can tell.
  hal::Condition condition() const;

  const std::string& vehicle() const { return identity_.vehicle; }
  std::uint64_t flight() const { return state_.flight; }
  const Progress& progress() const { return state_.progress; }
  std::uint64_t next_sequence() const { return state_.next_sequence; }
  /// This flight's latest, whether or not the ground has it.
  std::optional<Packet> manifest();

  /// Numbers the products as messages of this flight, and returns how many are now on disk or
  /// listed as dropped. That is all of them, unless the disk has no room even for that.
  std::size_t add(std::span<const OutboxEntry> products);
  /// Forgets delivered messages. Throws hal::DiskFull if it could not forget them all.
  void remove(std::span<const PacketId> messages);
  bool holds(const PacketId& message);

  /// How many messages it holds, and how much of the quota they take.
  std::size_t size() const { return state_.messages; }
  std::uint64_t bytes() const { return state_.bytes; }
  /// Since it was opened.
  std::uint64_t dropped() const { return state_.dropped; }

  /// The oldest of the most urgent messages that it has not given out before, if that one is more
  /// urgent than `rival`. One that the disk has damaged is dropped.
  std::optional<Packet> next(std::optional<Priority> rival = {});

 private:
  struct State {
    std::uint64_t flight = 0;
    std::uint64_t next_sequence = 0;
    Progress progress = {};
    std::uint32_t model_id = 0;
    std::size_t messages = 0;
    std::uint64_t bytes = 0;
    std::uint64_t dropped = 0;
  };

  bool load_unfinished_flight();
  std::uint64_t checksum_of(const State& state) const;
  template <class Body>
  bool try_change(const Body& body);
  bool add_on_full_disk(const OutboxEntry& product);
  void insert(const OutboxEntry& product);
  void erase(const PacketId& message);
  void shed(std::uint64_t bytes, std::size_t messages, Priority most_urgent, Dropped& notice);
  void report(const Dropped& notice);

  hal::Database database_;
  std::uint64_t quota_bytes_;
  FlightIdentity identity_;
  State state_;
  std::array<std::uint64_t, 4> last_row_given_{};  ///< Of each priority.
};

}  // namespace swathe::firmware
