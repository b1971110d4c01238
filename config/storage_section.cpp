#include "config/sections.hpp"

namespace swathe::config {

void read_storage(Settings& settings, StorageOptions& storage) {
  settings.path("storage.dir", storage.dir);
}

}  // namespace swathe::config
