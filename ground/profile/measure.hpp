#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "config/mission.hpp"
#include "ground/profile/verdict.hpp"
#include "ground/profile/workload.hpp"
#include "hal/power/meters.hpp"
#include "pipeline/runtime/memory_plan.hpp"

namespace swathe::ground {

/// Times are seconds since the back end's profile began.
struct TimeSpan {
  std::string name;
  double start_s = 0;
  double end_s = 0;
};

struct PowerSample {
  double time_s = 0;
  double watts = 0;
};

struct StageProfile {
  pipeline::StageMemory memory;  ///< It has the stage's name.
  double tile_s = 0;             ///< The median.
};

struct TierProfile {
  std::vector<StageProfile> stages;
  std::vector<double> latencies_s;  ///< Of tiles flown one at a time, sorted.
  double lines_per_second = 0;      ///< Flat out.
  double watts = 0;                 ///< Likewise.
  hal::EnergySource source = hal::EnergySource::absent;
};

struct BackendProfile {
  kernels::Backend backend = kernels::Backend::cpu;
  std::string device;
  std::size_t threads = 0;
  hal::MeterInfo meters;
  double idle_w = 0;
  hal::EnergySource idle_source = hal::EnergySource::absent;
  pipeline::MemoryPlan memory;
  std::vector<TierProfile> tiers;
  std::vector<TimeSpan> spans;     ///< Each lies inside another or apart from it.
  std::vector<PowerSample> power;  ///< Empty without a meter.
  Verdict verdict;                 ///< measure_backend leaves it empty.
};

/// Flies each tier on one back end: flat out for about `seconds`, and then a tile at a time.
BackendProfile measure_backend(const Workload& workload, const config::Mission& mission,
                               kernels::Backend backend, double seconds);

}  // namespace swathe::ground
