#include "config/sections.hpp"

namespace swathe::config {

void read_storage(Settings& settings, StorageOptions& storage) {
  settings.path("storage.dir", storage.dir);
  settings.number("storage.outbox_mib", storage.outbox_mib, 0.01, 1U << 24U);
  settings.count("storage.deferred_mib", storage.deferred_mib, 0, 1U << 24U);
}

}  // namespace swathe::config
