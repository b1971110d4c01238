#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <utility>

#include "config/settings.hpp"
#include "hal/link/contacts.hpp"
#include "kernels/core/random.hpp"

namespace swathe::sim {

/// What a radio does to packets, in each direction. A share is each packet's chance, from 0 to 1.
struct RadioFaults {
  std::size_t seed = 1;
  std::optional<double> rate_bit_s = {};
  double delay_ms = 0;
  double loss_share = 0;
  double repeat_share = 0;
  double damage_share = 0;  ///< That one bit is flipped.
  hal::Timetable outages = {};
};

/// Declares the keys of the section `radio`.
void read_radio_faults(config::Settings& settings, RadioFaults& faults);

/// One direction of a radio, between its outages. It keeps order, and has no clock of its own.
class RadioChannel {
 public:
  RadioChannel(RadioFaults faults, std::uint64_t seed)
      : faults_(std::move(faults)), random_(seed) {}

  /// False while it is still sending earlier packets.
  bool is_ready(std::chrono::nanoseconds now) const;
  void put(std::string packet, std::chrono::nanoseconds now);

  /// The first packet that has arrived and was not popped.
  const std::string* arrived(std::chrono::nanoseconds now) const;
  void pop() { in_air_.pop_front(); }
  bool empty() const { return in_air_.empty(); }
  void clear() { in_air_.clear(); }

 private:
  RadioFaults faults_;
  kernels::Random random_;
  std::chrono::nanoseconds free_at_{};
  std::deque<std::pair<std::chrono::nanoseconds, std::string>> in_air_;
};

}  // namespace swathe::sim
