#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "firmware/product.hpp"
#include "hal/database/database.hpp"

namespace swathe::firmware {

/// What two runs must share to be one flight.
struct FlightIdentity {
  std::string vehicle;
  std::string source;  ///< Empty for lines that cannot come again.
  std::uint32_t model_id = 0;
  std::size_t tile_lines = 0;
};

struct PacketId {
  std::uint64_t flight = 0;
  std::uint64_t sequence = 0;

  auto operator<=>(const PacketId&) const = default;
};

struct StoredPacket {
  PacketId id;
  std::string bytes;
};

/// The packets that the ground has not yet acknowledged, of this flight and of earlier ones, and
/// how far this flight has come. Both change together, so a power cut never parts them.
class Outbox {
 public:
  static constexpr std::int32_t kFormatVersion = 1;

  explicit Outbox(const std::filesystem::path& folder);

  /// Goes on with the last flight if it has this identity and the ground does not yet have all of
  /// it, and returns true. Otherwise begins a new flight with the manifest.
  bool resume_or_begin(const FlightIdentity& identity, const Product& manifest);

  std::uint64_t flight() const { return record_.flight; }
  const Progress& progress() const { return record_.progress; }

  /// Numbers the products as packets of this flight. They are on disk when it returns.
  void add(std::span<const Product> products);
  /// Forgets acknowledged packets.
  void remove(std::span<const PacketId> packets);
  /// How many packets it holds.
  std::size_t size() const { return size_; }

  /// The next packet to send. One that the disk has damaged is dropped with a warning.
  std::optional<StoredPacket> next();
  /// Makes `next` begin again with the oldest.
  void rewind() { last_row_given_ = 0; }

 private:
  struct Record {
    std::uint64_t flight = 0;
    std::uint64_t next_sequence = 0;
    Progress progress = {};
  };

  std::optional<Record> unfinished_flight();
  std::uint64_t checksum_of(const Record& record) const;

  hal::Database database_;
  std::size_t size_;
  FlightIdentity identity_;
  Record record_;
  std::uint64_t last_row_given_ = 0;
};

}  // namespace swathe::firmware
