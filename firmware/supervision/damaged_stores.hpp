#pragma once

#include <filesystem>
#include <vector>

namespace swathe::firmware {

/// Those of the outbox and the log of commands that are damaged or cut short.
std::vector<std::filesystem::path> find_damaged_stores(const std::filesystem::path& storage_dir);

/// Renames a database as hal::set_aside_database does, and gives the new name.
std::filesystem::path set_aside(const std::filesystem::path& database);

}  // namespace swathe::firmware
