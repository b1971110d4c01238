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
  const auto with = [](fs::path path, const char* suffix) { return path += suffix; };
  fs::path aside = with(database, ".damaged");
  if (fs::exists(aside)) aside += "-latest";
  // The journal goes first, or a power cut could leave it to be played into a new database.
  if (const fs::path journal = with(database, "-journal"); fs::exists(journal)) {
    fs::rename(journal, with(aside, "-journal"));
  }
  fs::rename(database, aside);
  return aside;
}

}  // namespace swathe::firmware
