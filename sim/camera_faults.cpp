#include "sim/camera_faults.hpp"

#include <algorithm>

namespace swathe::sim {

void read_camera_faults(config::Settings& settings, const std::string& prefix,
                        CameraFaults& faults) {
  settings.count(prefix + "seed", faults.seed, 0, SIZE_MAX);
  settings.number(prefix + "jitter_ms", faults.jitter_ms, 0, 1e4);
  settings.number(prefix + "burst_share", faults.burst_share, 0, 1);
  settings.count(prefix + "burst_lines", faults.burst_lines, 1, 65536);
  settings.number(prefix + "drop_share", faults.drop_share, 0, 1);
  settings.number(prefix + "repeat_share", faults.repeat_share, 0, 1);
  settings.number(prefix + "damage_share", faults.damage_share, 0, 1);
  settings.count(prefix + "stall_at_line", faults.stall_at_line, 0, UINT32_MAX);
  settings.number(prefix + "stall_s", faults.stall_s, 0, 86400);
  read_times(settings, prefix + "silent", faults.silent);
  read_times(settings, prefix + "resized", faults.resized);
  read_times(settings, prefix + "overexposed", faults.overexposed);
  read_times(settings, prefix + "old_frame_at_s", faults.old_frames);
  read_times(settings, prefix + "restarts_at_s", faults.restarts);
}

double FaultyCamera::captured_s(std::uint64_t line) const {
  return (line_rate_hz_ > 0 ? static_cast<double>(line) / line_rate_hz_ : 0) +
         (line >= faults_.stall_at_line ? faults_.stall_s : 0);
}

LineFate FaultyCamera::next() {
  const auto happens = [this](double share) { return random_.uniform() < share; };
  const auto from_s = [](double seconds) {
    return std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
  };
  const double late_s = random_.uniform() * faults_.jitter_ms / 1000;
  const bool bursts = happens(faults_.burst_share);
  const bool dropped = happens(faults_.drop_share);
  const bool repeated = happens(faults_.repeat_share);
  const bool damaged = happens(faults_.damage_share);

  const std::uint64_t line = line_++;
  sent_s_ = std::max(sent_s_, captured_s(bursts ? line + faults_.burst_lines - 1 : line) + late_s);
  const std::chrono::nanoseconds captured = from_s(captured_s(line));
  if (faults_.restarts.take_due(captured)) number_ = 0;
  LineFate fate{.captured = captured, .sent = from_s(sent_s_), .copies = 0, .number = number_++};
  if (dropped || faults_.silent.contain(captured)) return fate;
  fate.copies = repeated ? 2 : 1;
  fate.damaged = damaged;
  fate.resized = faults_.resized.contain(captured);
  fate.overexposed = faults_.overexposed.contain(captured);
  fate.follows_old_frame = faults_.old_frames.take_due(captured);
  return fate;
}

}  // namespace swathe::sim
