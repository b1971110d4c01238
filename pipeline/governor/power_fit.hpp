#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "hal/power/meters.hpp"

namespace swathe::pipeline {

struct Energy {
  double joules = 0;
  double seconds = 0;
  hal::EnergySource source = hal::EnergySource::absent;

  double mean_w() const { return seconds > 0 ? joules / seconds : 0; }
};

/// A model of the draw, idle watts plus each tier's watts while it works, fitted to a meter by a
/// Kalman filter. A meter is too slow to pace single tiles and may die; the model is neither.
class PowerFit {
 public:
  PowerFit(const hal::PowerPrior& prior, std::size_t tiers);

  /// Accounts for `seconds` of work on `tier`, or of idling, after which the meter showed `sample`.
  /// Returns the joules to charge: the model's, plus what the meter has shown it to have missed.
  double advance(double seconds, std::optional<std::size_t> tier, const hal::GaugeSample& sample);

  /// Learns the draw that was measured over steady work on `tier`, or steady idling.
  void calibrate(std::optional<std::size_t> tier, double measured_w);

  double idle_w() const { return watts_[0]; }
  double active_w(std::size_t tier) const { return watts_[1 + tier]; }
  /// Whether the figures above are the best to be had, and not a guess that awaits the meter.
  bool settled() const { return fitted_ || prior_.source != hal::EnergySource::measured; }
  /// Over the last second or so.
  double recent_w() const { return recent_w_; }
  hal::EnergySource source() const { return source_; }

  /// Since the last call of `reset_total`. It is measured only if the meter hardly ever failed.
  Energy total() const;
  void reset_total() { total_ = {}; }

 private:
  double close_interval();
  /// Returns the watts by which the model fell short, for the shares of time in `seen_s_`.
  double correct(double measured_w);
  double& covariance(std::size_t row, std::size_t column);

  struct Sums {
    double seconds = 0;
    double model_j = 0;
    double meter_j = 0;
    double meter_s = 0;
    double unmetered_j = 0;
  };

  hal::PowerPrior prior_;
  hal::EnergySource source_;
  // Each has an entry for idling, and then one for each tier.
  std::vector<double> watts_;
  std::vector<double> seen_share_;  ///< Of the time, as the lagging meter sees it now.
  std::vector<double> seen_s_;      ///< Its integral over the interval.
  std::vector<double> gain_;
  std::vector<double> covariance_;
  std::optional<hal::GaugeSample> last_sample_;
  bool fitted_ = false;
  double recent_w_;
  Sums interval_;
  Sums total_;
};

}  // namespace swathe::pipeline
