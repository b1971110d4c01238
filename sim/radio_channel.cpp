#include "sim/radio_channel.hpp"

#include <algorithm>

#include "config/sections.hpp"

namespace swathe::sim {
namespace {

using std::chrono::nanoseconds;

/// A modem's buffer. It keeps the air busy between two looks at the sockets.
constexpr nanoseconds kBuffered = std::chrono::milliseconds(20);
constexpr std::size_t kMostInAir = 65536;

nanoseconds from_seconds(double seconds) {
  return std::chrono::ceil<nanoseconds>(std::chrono::duration<double>(seconds));
}

}  // namespace

void read_radio_faults(config::Settings& settings, RadioFaults& faults) {
  settings.count("radio.seed", faults.seed, 0, UINT32_MAX);
  settings.limit("radio.rate_bit_s", faults.rate_bit_s, 1, 1e12);
  settings.number("radio.delay_ms", faults.delay_ms, 0, 1e7);
  settings.number("radio.loss_share", faults.loss_share, 0, 1);
  settings.number("radio.repeat_share", faults.repeat_share, 0, 1);
  settings.number("radio.damage_share", faults.damage_share, 0, 1);
  config::read_timetable(settings, "radio.outages", "radio.outage_period_s", faults.outages);
}

bool RadioChannel::is_ready(nanoseconds now) const {
  return free_at_ <= now + kBuffered && in_air_.size() < kMostInAir;
}

void RadioChannel::put(std::string packet, nanoseconds now) {
  free_at_ = std::max(free_at_, now);
  if (faults_.rate_bit_s)
    free_at_ += from_seconds(8.0 * static_cast<double>(packet.size()) / *faults_.rate_bit_s);
  // All are drawn each time, so that changing one share leaves the other faults where they were.
  const bool lost = random_.uniform() < faults_.loss_share;
  const bool repeated = random_.uniform() < faults_.repeat_share;
  const bool damaged = random_.uniform() < faults_.damage_share;
  const auto bit =
      static_cast<std::size_t>(random_.uniform() * 8.0 * static_cast<double>(packet.size()));
  if (lost) return;
  if (damaged && bit < 8 * packet.size())
    packet[bit / 8] = static_cast<char>(packet[bit / 8] ^ (1 << bit % 8));
  const nanoseconds arrival = free_at_ + from_seconds(faults_.delay_ms / 1000);
  if (repeated) in_air_.emplace_back(arrival, packet);
  in_air_.emplace_back(arrival, std::move(packet));
}

const std::string* RadioChannel::arrived(nanoseconds now) const {
  return !in_air_.empty() && in_air_.front().first <= now ? &in_air_.front().second : nullptr;
}

}  // namespace swathe::sim
