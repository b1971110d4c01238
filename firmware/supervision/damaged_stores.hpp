#pragma once

#include <filesystem>
#include <vector>

namespace swathe::firmware {

/// Those of the outbox and the log of commands that SQLite finds damaged.
std::vector<std::filesystem::path> find_damaged_stores(const std::filesystem::path& storage_dir);

/// Renames a database and its journal, and gives the new name. The first to be damaged is kept for
/// good, and of later ones the latest, so that a failing disk does not also fill up.
std::filesystem::path set_aside(const std::filesystem::path& database);

}  // namespace swathe::firmware
