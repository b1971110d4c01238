#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <variant>

#include "firmware/wire/message.hpp"
#include "firmware/wire/packet.hpp"

// Reading what the outbox stored, which the disk may have damaged.
namespace swathe::firmware {

/// Counted against the quota for a message's row and its entries in the indexes.
inline constexpr std::uint64_t kOutboxRowBytes = 96;

inline std::optional<Packet> unseal_intact(std::string_view bytes) {
  try {
    return unseal(bytes);
  } catch (const std::invalid_argument&) {
    return {};
  }
}

/// Nothing if the payload is damaged or of another kind.
template <class Kind>
std::optional<Kind> decode_as(std::string_view payload) {
  try {
    Message message = decode_message(payload);
    if (auto* found = std::get_if<Kind>(&message)) return std::move(*found);
    return {};
  } catch (const std::invalid_argument&) {
    return {};
  }
}

}  // namespace swathe::firmware
