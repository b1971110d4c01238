#pragma once

#include <deque>
#include <limits>

#include "hal/pose/mavlink.hpp"

namespace swathe::hal {

/// When an autopilot had a satellite fix, in its own seconds. ArduPilot goes on sending its last
/// position with new stamps when it has none, so only the receiver's reports show the loss.
class SatelliteFix {
 public:
  enum class Quality { unreported, none, flat, weak, good };

  /// Takes a GPS_RAW_INT or a GPS2_RAW. A fix of either receiver will do.
  void note_report(const mavlink::Message& message, double time_s);
  /// An outage lasts until the first position after the fix is back.
  void note_position(double time_s);
  void note_reboot();

  Quality quality() const { return quality_; }
  bool is_lost() const { return quality_ == Quality::none || quality_ == Quality::flat; }
  bool was_lost_at(double time_s) const;

 private:
  static constexpr double kForever = std::numeric_limits<double>::infinity();

  struct Outage {
    double from_s = -kForever;
    double until_s = kForever;
  };

  bool in_outage() const { return !outages_.empty() && outages_.back().until_s == kForever; }

  Quality quality_ = Quality::unreported;
  Quality second_quality_ = Quality::unreported;
  double second_reported_s_ = -kForever;
  double last_fix_s_ = -kForever;
  std::deque<Outage> outages_;
};

}  // namespace swathe::hal
