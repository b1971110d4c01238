#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace swathe::hal {

/// The primary header of a Space Packet (CCSDS 133.0-B).
struct SpacePacketHeader {
  static constexpr std::size_t kBytes = 6;
  static constexpr std::size_t kMostPacketBytes = kBytes + 65536;
  static constexpr std::uint16_t kIdleApid = 0x07FF;

  bool is_telecommand = false;
  std::uint16_t apid = 0;
  std::size_t packet_bytes = 0;  ///< With the header.

  /// Nothing if `bytes` are too few, or do not begin with the standard's version.
  static std::optional<SpacePacketHeader> at(std::string_view bytes) {
    if (bytes.size() < kBytes) return {};
    const auto word = [bytes](std::size_t offset) -> unsigned {
      return std::uint8_t(bytes[offset]) << 8U | std::uint8_t(bytes[offset + 1]);
    };
    if (word(0) >> 13U != 0) return {};
    return SpacePacketHeader{(word(0) >> 12U) != 0, static_cast<std::uint16_t>(word(0) & kIdleApid),
                             kBytes + word(4) + 1};
  }

  bool is_telemetry_of(std::uint16_t wanted) const { return !is_telecommand && apid == wanted; }
};

/// An unsegmented telemetry packet without a secondary header. `data` has 1 to 65,536 bytes.
inline std::string space_packet(std::uint16_t apid, std::size_t count, std::string_view data) {
  constexpr std::size_t kUnsegmented = 0xC000;
  constexpr std::size_t kCountMask = 0x3FFF;
  std::string packet;
  for (const std::size_t word :
       {std::size_t{apid}, kUnsegmented | (count & kCountMask), data.size() - 1}) {
    packet += {static_cast<char>(word >> 8U), static_cast<char>(word)};
  }
  return packet.append(data);
}

}  // namespace swathe::hal
