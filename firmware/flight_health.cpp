// What a Flight tells the ground of itself.

#include "firmware/flight.hpp"
#include "hal/process/memory_meter.hpp"

namespace swathe::firmware {

Health Flight::health() const {
  const pipeline::GovernorStatus status = controls_.status();
  std::error_code unknown;
  const std::filesystem::space_info space = std::filesystem::space(options_.storage_dir, unknown);
  Health health{.time = date_now(),
                .capturing = observing_ && sensor_.is_open(),
                .lines_seen = sensor_.lines_seen(),
                .waiting_tiles = status.waiting_tiles,
                .deferred_tiles = status.deferred_tiles,
                .tier = static_cast<std::uint32_t>(status.tier),
                .latency_ms = status.latency_ms,
                .power_measured = status.power_source == hal::EnergySource::measured,
                .temperature_c = hardware_.meters.read().temperature_c,
                .memory_kib = hal::resident_bytes() >> 10U,
                .disk_free_mib = unknown ? 0 : space.available >> 20U};
  if (observing_ && status.power_source != hal::EnergySource::absent)
    health.power_w = status.power_w;
  return health;
}

}  // namespace swathe::firmware
