#include "hal/pose/autopilot_date.hpp"

namespace swathe::hal {
namespace {

/// An autopilot without a date says 0, or counts from 1970, 1980 or 2000.
constexpr std::uint64_t kYear2010Us = 1'262'304'000'000'000;
constexpr std::uint64_t kYear2100Us = 4'102'444'800'000'000;
constexpr std::chrono::milliseconds kDatesAgree{100};
/// A date that is earlier by more than this was corrected, and not delayed.
constexpr std::chrono::seconds kMostDateDelay{10};

}  // namespace

void AutopilotDate::note(const mavlink::Message& message, std::chrono::nanoseconds now) {
  const auto date_us = message.get<std::uint64_t>(0);
  if (date_us < kYear2010Us || date_us > kYear2100Us) return;
  const std::chrono::nanoseconds date = std::chrono::microseconds(date_us);
  const std::chrono::nanoseconds zero = date - now;
  const bool agrees = date > last_date_ && std::chrono::abs(zero - last_zero_) < kDatesAgree;
  last_date_ = date;
  last_zero_ = zero;
  // Delay makes a date too early, so the latest is the truest.
  if (agrees && (!zero_ || zero > *zero_ || zero < *zero_ - kMostDateDelay)) zero_ = zero;
}

}  // namespace swathe::hal
