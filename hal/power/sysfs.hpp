#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace swathe::hal {

/// A small file without its last line end, or nothing if it cannot be read. It never tries twice:
/// a power-gated sensor answers EAGAIN for as long as it is off.
std::optional<std::string> read_attribute(const std::filesystem::path& file);
std::optional<double> read_number(const std::filesystem::path& file);

/// What a folder holds, sorted. Empty if it cannot be listed.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

}  // namespace swathe::hal
