#pragma once

#include <string>
#include <vector>

#include "sim/timing.hpp"

namespace swathe::sim {

/// A satellite's routine, in a scenario's seconds.
struct Orbit {
  Moments captures = {};
  Spans windows = {};  ///< For mapping.
  Spans passes = {};   ///< The scenario ends with the last.

  bool is_flown() const { return !captures.empty(); }
  double duration_s() const { return passes.ends().last_s(); }
  /// The mission's keys for this routine, if the scenario begins at this date.
  std::vector<std::string> mission_keys(double start_unix_s) const;
};

/// Declares the keys of the section `orbit`. `file` is for messages.
void read_orbit(config::Settings& settings, Orbit& orbit, const std::string& file);

}  // namespace swathe::sim
