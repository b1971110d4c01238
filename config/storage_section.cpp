#include "config/sections.hpp"

namespace swathe::config {

void read_storage(Settings& settings, StorageOptions& storage) {
  settings.path("storage.dir", storage.dir);
  settings.count("storage.deferred_mib", storage.deferred_mib, 0, 1U << 24U);
}

}  // namespace swathe::config
