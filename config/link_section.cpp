#include "config/sections.hpp"

namespace swathe::config {

void read_link(Settings& settings, LinkOptions& link) {
  settings.text("link.endpoint", link.endpoint);
  settings.limit("link.drain_timeout_s", link.drain_timeout_s, 0, 1e8);
  settings.number("link.resend_after_s", link.resend_after_s, 0.01, 1e5);
}

}  // namespace swathe::config
