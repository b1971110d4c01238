#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hal/clock/clock.hpp"
#include "pipeline/governor/announcer.hpp"
#include "pipeline/governor/controls.hpp"
#include "pipeline/governor/governor.hpp"
#include "pipeline/governor/power_fit.hpp"
#include "pipeline/governor/tile_costs.hpp"
#include "pipeline/governor/workbench.hpp"

namespace swathe::pipeline {

struct SchedulerOptions {
  std::vector<std::string> tier_names = {};
  std::vector<double> accuracies = {};
  std::vector<double> self_test_s = {};  ///< Of one full tile on each tier.

  std::size_t depth = 1;  ///< How many tiles may be in work at once.
  std::size_t tile_lines = 1;
  std::size_t ring_tiles = 1;
  bool paced = false;
  std::uint64_t first_line = 0;
  std::optional<std::uint64_t> lines = {};  ///< Of the flight, where that is known.
  double spent_j = 0;                       ///< By the flight's earlier runs.
};

/// The processing loop. It measures, asks the governor, and has the workbench do as it says.
class Scheduler {
 public:
  /// All but `options` must outlive it. `power` may have been fitted already.
  Scheduler(SchedulerOptions options, Workbench& bench, const hal::Clock& clock, Controls& controls,
            PowerFit& power);

  /// Does one thing: starts, finishes or defers a tile, or rests. Returns false once the sensor has
  /// ended and nothing waits, or the work was cancelled, or the joules are spent. Tiles that were
  /// started have then been finished.
  bool step();

  /// Finishes the tiles in work.
  void drain();
  bool out_of_energy() const { return out_of_energy_; }

 private:
  struct Started {
    std::size_t tier;
    bool full;
    double start_s;
    std::optional<double> captured_s;  ///< Nothing for a deferred tile.
  };

  double seconds_at(std::chrono::nanoseconds time) const;
  void account();
  void follow_sensor(const QueueState& queues);
  LoadForecast forecast(const QueueState& queues);
  Workload workload(const QueueState& queues) const;
  void choose_tier(const GovernorSettings& settings, const LoadForecast& forecast);
  void start(std::optional<std::chrono::nanoseconds> captured);
  void finish();
  void publish(const QueueState& queues);

  SchedulerOptions options_;
  Workbench& bench_;
  const hal::Clock& clock_;
  Controls& controls_;
  PowerFit& power_;
  Announcer announcer_;
  TileCosts costs_;
  std::vector<TierCost> tiers_;
  std::vector<Started> started_;
  std::chrono::nanoseconds zero_;

  GovernorSettings settings_;
  TierChoice choice_;
  bool choose_afresh_ = true;
  Reason held_back_by_ = Reason::line_rate;
  bool out_of_energy_ = false;

  double now_s_ = 0;
  double credit_j_ = 0;
  double credit_s_ = 0;
  hal::MeterReadings readings_;
  std::optional<double> temperature_c_;
  std::optional<double> period_s_;
  std::optional<double> newest_s_;
  std::uint64_t newest_line_ = 0;
  double last_finish_s_ = 0;
  double fetch_s_ = 0;
  std::optional<double> latency_s_;
};

}  // namespace swathe::pipeline
