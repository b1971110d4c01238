#include "firmware/health/calendar.hpp"

#include <optional>
#include <utility>

#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using namespace std::chrono_literals;
using std::chrono::floor;

/// No clock that has been set reads less.
constexpr UnixTime kEarliestDate = std::chrono::sys_days(2025y / 1 / 1);
/// Smaller differences come from reading two clocks one after the other.
constexpr auto kLeastStep = 1s;
/// An autopilot's date arrives late, and may lack leap seconds.
constexpr auto kLeastDisagreement = 30s;

std::string seconds_text(UnixTime::duration time) {
  return kernels::join_text(std::chrono::round<std::chrono::seconds>(abs(time)).count(), " s");
}

}  // namespace

Calendar::Calendar(const hal::Clock& clock, const hal::PoseSource* pose,
                   std::function<UnixTime()> system_date)
    : clock_(clock),
      pose_(pose),
      system_date_(std::move(system_date)),
      began_unset_(system_date_() < kEarliestDate),
      zero_(system_date_() - floor<UnixTime::duration>(clock.now())) {
  update();
}

void Calendar::update() {
  const std::chrono::nanoseconds before = clock_.now();
  const UnixTime system_date = system_date_();
  if (clock_.now() - before > kLeastStep / 10.0) return;
  const UnixTime system_zero = system_date - floor<UnixTime::duration>(before);
  std::optional<UnixTime> autopilot_zero;
  if (const auto known = pose_ != nullptr ? pose_->date_of_zero() : std::nullopt)
    autopilot_zero = UnixTime(floor<UnixTime::duration>(*known));

  const std::lock_guard lock(mutex_);
  // A clock that was restored from the last shutdown is behind, and never ahead.
  if (autopilot_zero && *autopilot_zero - zero_ > kLeastDisagreement &&
      abs(*autopilot_zero - system_zero) > kLeastDisagreement) {
    zero_ = *autopilot_zero;
    is_from_autopilot_ = true;
  }
  const bool is_confirmed =
      autopilot_zero && abs(*autopilot_zero - system_zero) <= kLeastDisagreement;
  if (is_confirmed) is_from_autopilot_ = false;
  const bool is_being_set = began_unset_ && system_date >= kEarliestDate && !is_from_autopilot_;
  if ((is_confirmed || is_being_set) && abs(system_zero - zero_) > kLeastStep) zero_ = system_zero;

  const UnixTime::duration step = system_zero - zero_;
  if (is_from_autopilot_) {
    condition_ = {"clock", hal::PartState::good, "from_autopilot",
                  "the system's clock is behind, so the date is the autopilot's"};
  } else if (date_from(zero_) < kEarliestDate) {
    condition_ = {"clock", hal::PartState::failed, "unset",
                  "the clock has not been set, so lines get wrong dates and dated contacts never "
                  "open; set it, or let the autopilot give the date"};
  } else if (abs(step) > kLeastStep) {
    condition_ = {
        "clock", hal::PartState::degraded, "stepped",
        kernels::join_text("the system's clock has jumped ", step > 0s ? "forward" : "back", " by ",
                           seconds_text(step), ", and this flight keeps its old dates")};
  } else {
    condition_ = {"clock"};
  }
}

UnixTime Calendar::zero() const {
  const std::lock_guard lock(mutex_);
  return zero_;
}

UnixTime Calendar::now() const {
  return date_from(zero());
}

UnixTime Calendar::timetable_date() const {
  const std::lock_guard lock(mutex_);
  return is_from_autopilot_ ? date_from(zero_) : system_date_();
}

hal::Condition Calendar::condition() const {
  const std::lock_guard lock(mutex_);
  return condition_;
}

UnixTime Calendar::date_from(UnixTime zero) const {
  return zero + floor<UnixTime::duration>(clock_.now());
}

}  // namespace swathe::firmware
