#pragma once

#include <filesystem>
#include <memory>

#include "hal/link/open_link.hpp"

namespace swathe::hal {

/// A link that gives the messages of `options.apid` from a file of Space Packets, and then ends.
/// It passes over other packets, and over bytes that are no packet, of which it warns.
///
/// Throws std::invalid_argument for a file that cannot be read, or has no such message.
std::unique_ptr<StationLink> open_packet_file(const std::filesystem::path& path,
                                              const LinkOptions& options);

}  // namespace swathe::hal
