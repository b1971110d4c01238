#pragma once

#include <mutex>
#include <vector>

#include "firmware/health/part_tracker.hpp"
#include "firmware/outbox/entry.hpp"
#include "firmware/processing/processing_report.hpp"

namespace swathe::firmware {

/// Makes events of changes in the parts' conditions, of pauses and of exposures. It is the downlink
/// thread's, which goes on whatever holds up the others.
class HealthEvents {
 public:
  struct Moment {
    std::chrono::nanoseconds time{};
    UnixTime date{};
    std::uint64_t line = 0;
    std::size_t tier = 0;
  };

  /// Logs what has changed since the last call, and returns its events.
  std::vector<OutboxEntry> update(const std::vector<hal::Condition>& reports, const Moment& moment);
  OutboxEntry pause(bool is_paused, const Moment& moment);
  OutboxEntry exposure(float relative, std::optional<double> usual_us, const Moment& moment);
  std::vector<hal::Condition> parts() const { return tracker_.parts(); }

  /// For the run's report. Any thread may take them.
  std::vector<LoggedEvent> take_logged();

 private:
  OutboxEntry announce(const pipeline::FlightEvent& event, const Moment& moment);

  PartTracker tracker_;
  std::mutex mutex_;
  std::vector<LoggedEvent> logged_;
};

}  // namespace swathe::firmware
