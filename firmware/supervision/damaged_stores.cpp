#include "firmware/supervision/damaged_stores.hpp"

#include "hal/database/database.hpp"

namespace swathe::firmware {

namespace fs = std::filesystem;

std::vector<fs::path> find_damaged_stores(const fs::path& storage_dir) {
  std::vector<fs::path> damaged;
  for (const char* name : {"outbox.sqlite", "commands.sqlite"}) {
    if (hal::is_damaged_database(storage_dir / name)) damaged.push_back(storage_dir / name);
  }
  return damaged;
}

fs::path set_aside(const fs::path& database) {
  return hal::set_aside_database(database);
}

}  // namespace swathe::firmware
