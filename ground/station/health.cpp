#include "ground/station/health.hpp"

namespace swathe::ground {

Report readings(const firmware::Health& health) {
  return Report()
      .add("capturing", health.capturing)
      .add("lines_seen", health.lines_seen)
      .add("lines_lost", health.lines_lost)
      .add("waiting_tiles", health.waiting_tiles)
      .add("deferred_tiles", health.deferred_tiles)
      .add("outbox_messages", health.outbox_messages)
      .add("outbox_bytes", health.outbox_bytes)
      .add("latency_ms", health.latency_ms)
      .add("power_w", health.power_w)
      .add("power_measured", health.power_measured)
      .add("temperature_c", health.temperature_c)
      .add("memory_kib", health.memory_kib)
      .add("disk_free_mib", health.disk_free_mib)
      .add("bytes_sent", health.bytes_sent)
      .add("packets_refused", health.packets_refused)
      .add("commands_repeated", health.commands_repeated);
}

}  // namespace swathe::ground
