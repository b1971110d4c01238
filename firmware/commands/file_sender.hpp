#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "firmware/outbox/entry.hpp"

// The files that commands ask for, as an outcome's `next_product`.
namespace swathe::firmware {

using NextProduct = std::function<std::optional<OutboxEntry>()>;

/// A table of one piece. Someone is waiting for it, so it goes before the maps.
NextProduct table_sender(std::uint64_t command_id, std::string table);

/// Reads a piece at a time. Throws std::invalid_argument if the file exceeds `most_bytes`.
NextProduct model_sender(std::uint64_t command_id, const std::filesystem::path& path,
                         std::uint64_t most_bytes);

}  // namespace swathe::firmware
