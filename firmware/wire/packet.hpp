#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "firmware/wire/limits.hpp"

namespace swathe::firmware {

inline constexpr std::uint8_t kProtocolVersion = 1;

/// The most urgent first.
enum class Priority : std::uint32_t { event, alert, map, bulk };

struct Envelope {
  std::string vehicle = {};
  std::uint64_t flight = 0;
  std::uint64_t sequence = 0;
  Priority priority = Priority::event;
  std::uint32_t model_id = 0;
  std::uint32_t tier = 0;
  std::uint32_t fragment = 0;
  std::uint32_t last_fragment = 0;

  bool operator==(const Envelope&) const = default;
};

struct Packet {
  Envelope envelope;
  std::string payload;  ///< An encoded Message.
};

/// In Protocol Buffers, without version or checksum.
std::string encode_packet(const Packet& packet);
struct PacketId {
  std::uint64_t flight = 0;
  std::uint64_t sequence = 0;

  auto operator<=>(const PacketId&) const = default;
};

enum class Fault { damaged, oversized, other_version };

/// A refusal that is counted by its kind.
class BadPacket : public std::invalid_argument {
 public:
  BadPacket(Fault fault, const std::string& message)
      : std::invalid_argument(message), fault_(fault) {}
  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

/// The bytes for the link, with their version and checksum.
std::string seal(const Packet& packet);

/// Throws std::invalid_argument for a packet that is damaged, too large or of another version.
Packet unseal(std::string_view bytes, std::size_t most_bytes = kMostPacketBytes);

/// Whether sealed bytes are undamaged, whatever their version.
bool has_right_checksum(std::string_view bytes);

/// CRC-32, as zlib computes it.
std::uint32_t checksum(std::string_view bytes);

/// Sixteen hexadecimal digits: how a flight appears in logs, reports and folder names.
std::string flight_name(std::uint64_t flight);

}  // namespace swathe::firmware
