#pragma once

#include <cstddef>
#include <cstdint>

namespace swathe::firmware {

// Both ends refuse whatever lies beyond these.
/// Of a whole message in its envelope. On the link it goes in smaller packets.
inline constexpr std::size_t kMostPacketBytes = std::size_t{16} << 20U;
inline constexpr std::size_t kMostLinkPacketBytes = 65'000;
/// Every link carries packets of this size.
inline constexpr std::size_t kLeastLinkPacketBytes = 256;
inline constexpr std::size_t kMostVehicleNameBytes = 64;
inline constexpr std::size_t kMostCommandTextBytes = 4096;
/// In one notice.
inline constexpr std::size_t kMostDroppedMessages = 4096;
inline constexpr std::uint64_t kMostSequence = (std::uint64_t{1} << 63U) - 1;
inline constexpr std::size_t kMostTilePixels = std::size_t{1} << 22U;
inline constexpr std::size_t kMostTileLines = 65536;
inline constexpr std::uint64_t kMostFlightLines = (std::uint64_t{1} << 31U) - 1;
inline constexpr std::uint64_t kMostFlightPixels = std::uint64_t{1} << 38U;
/// Of a window of raw pixels.
inline constexpr std::uint64_t kMostRequestBytes = std::uint64_t{1} << 30U;
/// Of one list in a message: classes, tiers, lines or acknowledgements.
inline constexpr std::size_t kMostListEntries = 65536;
/// Of the pixels that one command may ask to be suggested.
inline constexpr std::size_t kMostSuggestions = 1000;
/// Of the parts in health, and of the reasons for lost lines.
inline constexpr std::size_t kMostHealthEntries = 64;

}  // namespace swathe::firmware
