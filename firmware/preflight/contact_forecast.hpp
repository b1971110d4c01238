#pragma once

#include <optional>

#include "hal/link/contacts.hpp"

namespace swathe::firmware {

/// What is left of a timetable, in seconds from now.
struct ContactForecast {
  double share = 1;  ///< Of the time, up to the last contact's end if there is one.
  double longest_gap_s = 0;
  std::optional<double> over_after_s = {};  ///< Where contacts do not repeat.
};

/// `date_s` counts from 1970. A timetable with no intervals is always in contact.
ContactForecast forecast_contacts(const hal::Timetable& contacts, double date_s);

}  // namespace swathe::firmware
