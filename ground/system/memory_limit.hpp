#pragma once

#include <cstddef>
#include <filesystem>

namespace swathe::ground {

/// The most memory that this process can use: the least of what the machine has available, the
/// limits of its control groups, and its resource limits. `root` is where /proc and /sys are.
std::size_t memory_limit_bytes(const std::filesystem::path& root = "/");

}  // namespace swathe::ground
