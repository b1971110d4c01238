#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "firmware/wire/message.hpp"
#include "firmware/wire/packet.hpp"
#include "hal/database/database.hpp"

namespace swathe::ground {

/// What has arrived of one flight.
struct FlightRecord {
  std::uint64_t id = 0;
  std::string vehicle = {};
  std::size_t samples = 0;           ///< 0 until a manifest or a tile has come.
  std::uint64_t expected_lines = 0;  ///< 0 where unknown.
  std::uint64_t lines = 0;           ///< Of the map so far, gaps included.
  std::uint64_t lines_received = 0;  ///< Those that have labels.
  std::uint64_t packets = 0;
  std::uint64_t sequences = 0;  ///< How many messages the flight is known to have had.
  std::uint64_t dropped = 0;    ///< Those that the vehicle gave up, and that never came.
  bool ended = false;

  std::uint64_t missing() const { return sequences - packets - dropped; }
  bool complete() const { return ended && missing() == 0; }
};

/// Consecutive messages that have neither come nor been reported dropped.
struct Gap {
  std::uint64_t flight = 0;
  std::uint64_t first_sequence = 0;
  std::uint64_t messages = 0;
};

/// Every packet that a station has accepted, once, in an SQLite file. The maps are drawn from it,
/// so they can be drawn again after a crash.
class Archive {
 public:
  static constexpr std::int32_t kFormatVersion = 1;

  struct Entry {
    std::uint64_t number = 0;  ///< From 1, in order of arrival.
    std::string bytes;
  };

  explicit Archive(const std::filesystem::path& folder);

  /// What `body` adds is on disk when this returns.
  template <class Body>
  void transaction(const Body& body) {
    database_.transaction(body);
  }

  bool has(const firmware::PacketId& message);
  /// Adds a whole message that it does not have, and gives its entry's number. Throws
  /// std::invalid_argument, and adds nothing, if it contradicts its flight.
  std::uint64_t add(const firmware::Packet& packet, const firmware::AnyMessage& message,
                    std::string_view bytes);
  /// The latest flight's first.
  std::vector<Gap> gaps(std::size_t most);

  std::optional<Entry> entry_after(std::uint64_t number);
  std::optional<FlightRecord> flight(std::uint64_t id);
  /// The flight that began to arrive last.
  std::optional<FlightRecord> latest_flight();
  /// In the order that they began to arrive.
  std::vector<FlightRecord> latest_flights(std::size_t most);
  /// An empty one if it has not come.
  firmware::Manifest manifest(std::uint64_t flight);

  /// The last entry that the maps on disk are known to show.
  std::uint64_t published();
  void set_published(std::uint64_t number);
  /// How long the flight's log was at that entry.
  std::uint64_t published_log_bytes(std::uint64_t flight);
  void set_published_log_bytes(std::uint64_t flight, std::uint64_t bytes);

 private:
  FlightRecord begin_flight(const firmware::Envelope& envelope);
  void note_dropped(const firmware::Dropped::Run& run, const std::string& vehicle);
  void save(const FlightRecord& flight);

  hal::Database database_;
};

}  // namespace swathe::ground
