#pragma once

#include <functional>
#include <mutex>

#include "firmware/outbox/entry.hpp"
#include "hal/clock/clock.hpp"
#include "hal/pose/pose_source.hpp"

namespace swathe::firmware {

/// Dates a flight. A board without a clock battery boots in 1970, and learns the date later from
/// the network or the autopilot. Once a flight has a date, no jump of the system's clock tears the
/// lines' times apart. Any thread may use it.
class Calendar {
 public:
  /// `pose` may be null. Both it and the clock must outlive the calendar.
  Calendar(const hal::Clock& clock, const hal::PoseSource* pose,
           std::function<UnixTime()> system_date = date_now);

  /// Compares the sources of the date again.
  void update();

  /// The date at which the monotonic clock read 0.
  UnixTime zero() const;
  UnixTime now() const;
  /// For timetables: as `now`, but it follows every jump of a clock that is set.
  UnixTime timetable_date() const;

  /// Of the part "clock".
  hal::Condition condition() const;

 private:
  UnixTime date_from(UnixTime zero) const;

  const hal::Clock& clock_;
  const hal::PoseSource* pose_;
  std::function<UnixTime()> system_date_;
  bool began_unset_;

  mutable std::mutex mutex_;
  UnixTime zero_;
  bool is_from_autopilot_ = false;
  hal::Condition condition_{"clock"};
};

}  // namespace swathe::firmware
