#pragma once

#include <functional>
#include <utility>

#include "pipeline/governor/governor.hpp"
#include "pipeline/released/announcer.hpp"

namespace swathe::pipeline {

/// The processing loop. It measures, asks the governor, and has the workbench do as it says.
class Scheduler {
 public:
  /// All but `options` must outlive it. `power` may have been fitted already.
  Scheduler(GovernorOptions options, Workbench& bench, const hal::Clock& clock, Controls& controls,
            PowerFit& power)
      : bench_(bench),
        depth_(options.depth),
        governor_(std::move(options), clock, controls, power,
                  std::bind_front(&Workbench::read_meters, &bench),
                  std::bind_front(&Workbench::announce, &bench)) {}

  /// Does one thing: starts, finishes or defers a tile, or rests. Returns false once the sensor has
  /// ended and nothing waits, or the work was cancelled, or the joules are spent. Tiles that were
  /// started have then been finished.
  bool step();

  /// Finishes the tiles in work.
  void drain();
  bool out_of_energy() const { return out_of_energy_; }

 private:
  void start(std::optional<double> share, std::optional<std::chrono::nanoseconds> captured);
  void finish();

  Workbench& bench_;
  std::size_t depth_;
  Governor governor_;
  bool out_of_energy_ = false;
};

}  // namespace swathe::pipeline
