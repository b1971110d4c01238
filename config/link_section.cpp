#include "config/sections.hpp"

namespace swathe::config {

void read_link(Settings& settings, LinkOptions& link) {
  settings.text("link.endpoint", link.endpoint);
  settings.limit("link.drain_timeout_s", link.drain_timeout_s, 0, 1e8);
}

}  // namespace swathe::config
