#pragma once

#include <filesystem>
#include <optional>
#include <variant>

#include "firmware/wire/message.hpp"
#include "ground/station/log_recovery.hpp"

namespace swathe::ground {

/// The manifest that a flight's folder has, if one has arrived.
inline std::optional<firmware::Manifest> manifest_in(const std::filesystem::path& flight_folder) {
  const std::optional<firmware::Packet> packet = saved_manifest(flight_folder);
  if (!packet) return {};
  return std::get<firmware::Manifest>(firmware::decode_message(packet->payload));
}

}  // namespace swathe::ground
