#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <vector>

namespace swathe::hal {

/// Relates another device's clock to ours, from the stamps of its messages and their arrivals.
///
/// A message's offset is its arrival less its stamp. Delay only ever adds to that, so the true
/// offset is a line under all recent ones. The line is level, unless a sloped one fits far better
/// because the other clock runs slow or fast (Moon, Skelly and Towsley, 1999).
class RemoteClock {
 public:
  struct Stamp {
    double time_s = 0;       ///< The device's, counted on past the wrap of its milliseconds.
    bool restarted = false;  ///< Earlier times no longer compare with this one.
  };
  struct Reading {
    double time_s = 0;
    bool certain = true;  ///< False where messages did not keep to the line.
  };

  Stamp note(std::uint32_t boot_ms, double now_s);

  /// Lateness is known to be the link's until then, so it says nothing of the clock.
  void blame_link_until(double local_s);

  /// The device's time at one of ours in the last five minutes.
  std::optional<Reading> at(double local_s) const;

  double newest_s() const { return static_cast<double>(newest_ms_) * 1e-3; }
  /// The device's seconds in one of ours. It is 1 until some seconds have shown otherwise.
  double rate() const;
  /// Whether messages now come over a second late, or have been off the line for that long.
  bool is_late() const;

 private:
  static constexpr double kForever = std::numeric_limits<double>::infinity();

  struct Arrival {
    double local_s = 0;
    double offset_s = 0;
  };
  struct Line {
    Arrival through = {};
    double slope = 0;

    double offset_at(double local_s) const;
    double delay_of(const Arrival& arrival) const;
    bool is_prompt(const Arrival& arrival) const;
  };
  struct Fit {
    Line line = {};
    bool steady = true;  ///< Most arrivals lie on a line.
    double made_s = 0;
    double certain_from_s = -kForever;
    double certain_until_s = kForever;
  };
  using Arrivals = std::vector<Arrival>;

  static Line lower_hull_edge(const Arrivals& arrivals);
  static Fit fit_to(const Arrivals& arrivals);
  void add(const Arrival& arrival);
  void refit();
  Arrivals::iterator late_tail(const Line& line);

  Arrivals arrivals_;     ///< The promptest of each tenth of a second.
  std::deque<Fit> fits_;  ///< As of each of those, and of many before.
  Arrival latest_;
  std::int64_t newest_ms_ = 0;
  double stepped_s_ = -kForever;  ///< When the clock was first heard, or last jumped.
  double link_blamed_until_s_ = -kForever;
};

}  // namespace swathe::hal
