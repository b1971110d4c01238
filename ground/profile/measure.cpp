#include "ground/profile/measure.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <thread>
#include <utility>

#include "firmware/wire/label_codec.hpp"
#include "ground/cli/compute.hpp"
#include "ground/cli/console.hpp"
#include "kernels/core/device.hpp"
#include "pipeline/products/product_set.hpp"
#include "pipeline/runtime/processor.hpp"

namespace swathe::ground {
namespace {

using hal::EnergySource;
using Seconds = std::chrono::duration<double>;

constexpr std::size_t kLeastTiles = 3;
/// Enough for medians, and few enough for a trace that is quick to open.
constexpr std::size_t kMostTracedTiles = 32;
constexpr double kPowerSampleS = 0.25;

pipeline::Request request_of(const Workload& workload, const config::Mission& mission) {
  const hal::SensorInfo sensor{workload.format.line, workload.model.bands.wavelengths_nm};
  return pipeline::ProductSet({mission.products, workload.model, sensor, workload.format.lines})
      .request();
}

/// One back end, set up as a flight sets it up.
class Profiler final : private pipeline::StageObserver {
 public:
  Profiler(const Workload& workload, const config::Mission& mission, kernels::Executor& exec,
           BackendProfile& profile)
      : workload_(workload),
        exec_(exec),
        profile_(profile),
        request_(request_of(workload, mission)),
        plan_(pipeline::Processor::plan(exec, workload.model, workload.format, request_)),
        meters_(config::meter_options(mission.power), exec.on_gpu(), exec.threads()),
        bytes_(exec.allocate_pinned<std::byte>(workload.bytes.size() + 2 * halo_bytes())),
        lines_(workload.format.lines + 2 * plan_.halo_lines, {.valid = true}),
        processor_(exec, workload.model, workload.format, request_) {
    // The tiles are flown over and over, and so the lines repeat to fill a halo.
    for (std::size_t at = 0; at < bytes_.size(); at += workload.bytes.size())
      std::copy_n(workload.bytes.begin(), std::min(workload.bytes.size(), bytes_.size() - at),
                  bytes_.data() + at);
    profile.meters = meters_.info();
    for (std::size_t tier = 0; tier < workload.model.tiers.size(); ++tier) fly_one(tier);
  }

  void measure_idle(double seconds) {
    const auto sleep = [] { std::this_thread::sleep_for(std::chrono::milliseconds(10)); };
    const Draw draw = steady_draw("idle", has_meter() ? seconds : 0, sleep, 0);
    profile_.idle_w = draw.watts;
    profile_.idle_source = draw.source;
  }

  TierProfile measure_tier(std::size_t tier, double seconds) {
    const std::string& name = workload_.model.tiers[tier].name;
    TierProfile result;
    // On the GPU the next tile uploads while this one is worked on, as in flight.
    for (std::size_t i = 1; i < processor_.depth(); ++i) start(tier);
    const auto fly = [&] { result.latencies_s.push_back(fly_one(tier)); };
    const Draw draw = steady_draw(name + ", flat out", seconds, fly, meters_.info().prior.active_w);
    for (std::size_t i = 1; i < processor_.depth(); ++i) processor_.finish();
    result.lines_per_second = draw.steps_per_second * static_cast<double>(workload_.format.lines);
    result.watts = draw.watts;
    result.source = draw.source;

    if (processor_.depth() > 1) {
      result.latencies_s.clear();
      traced(name + ", a tile at a time", [&] { repeat_for(seconds / 4, fly); });
    }
    std::ranges::sort(result.latencies_s);
    traced(name + ", stage by stage", [&] { result.stages = time_stages(tier, seconds / 4); });
    return result;
  }

 private:
  struct Draw {
    double steps_per_second = 0;
    double watts = 0;
    EnergySource source = EnergySource::absent;
  };

  std::size_t halo_bytes() const { return plan_.halo_lines * workload_.format.line.line_bytes(); }
  double now_s() const { return Seconds(std::chrono::steady_clock::now() - zero_).count(); }
  bool has_meter() const { return meters_.info().prior.source == EnergySource::measured; }

  void start(std::size_t tier) {
    const std::size_t tile_bytes = workload_.format.bytes();
    const std::size_t offset = next_tile_++ % workload_.tiles * tile_bytes;
    processor_.start(pipeline::Tile::amid(workload_.format, lines_, bytes_.flat().subspan(offset),
                                          workload_.format.lines, plan_.halo_lines),
                     tier);
  }

  /// Returns the seconds from the start of a tile to the coded labels of the oldest in work.
  double fly_one(std::size_t tier) {
    const double start_s = now_s();
    start(tier);
    firmware::encode_labels(class_labels(processor_.finish()));
    return now_s() - start_s;
  }

  void traced(std::string name, const auto& work) {
    const std::size_t index = profile_.spans.size();
    profile_.spans.push_back({std::move(name), now_s()});
    work();
    profile_.spans[index].end_s = now_s();
  }

  std::size_t repeat_for(double seconds, const auto& step, std::size_t most = SIZE_MAX) {
    std::size_t steps = 0;
    for (const double end_s = now_s() + seconds;
         steps < kLeastTiles || (now_s() < end_s && steps < most); ++steps) {
      step();
      sample_power();
    }
    return steps;
  }

  /// `modelled_w` is what the step is taken to add to idling, where no meter says.
  Draw steady_draw(std::string name, double seconds, const auto& step, double modelled_w) {
    const hal::PowerPrior& prior = meters_.info().prior;
    Draw draw{0, prior.idle_w + modelled_w, std::min(prior.source, EnergySource::modelled)};
    traced(std::move(name), [&] {
      // The meter must first forget what came before.
      if (has_meter()) repeat_for(0.2 + 3 * prior.lag_s, step);
      const hal::GaugeSample before = meters_.read().power_w;
      const double start_s = now_s();
      const std::size_t steps = repeat_for(seconds, step);
      const double elapsed_s = now_s() - start_s;
      const hal::GaugeSample after = meters_.read().power_w;
      draw.steps_per_second = static_cast<double>(steps) / elapsed_s;
      const double covered_s = after.covered_s - before.covered_s;
      if (covered_s < 0.95 * elapsed_s) return;
      draw.watts = (after.integral - before.integral) / covered_s;
      draw.source = EnergySource::measured;
    });
    return draw;
  }

  void sample_power() {
    if (!has_meter()) return;
    const hal::GaugeSample sample = meters_.read().power_w;
    const double covered_s = sample.covered_s - last_sample_.covered_s;
    if (covered_s < kPowerSampleS) return;
    profile_.power.push_back({now_s(), (sample.integral - last_sample_.integral) / covered_s});
    last_sample_ = sample;
  }

  std::vector<StageProfile> time_stages(std::size_t tier, double seconds) {
    std::vector<StageProfile> stages{{{"upload"}}};
    for (const pipeline::StageMemory& stage : plan_.stages[tier]) {
      stages.push_back({stage});
    }
    stages.insert(stages.end(), {{{"fetch products"}}, {{"encode"}}});

    // Each tile leaves a span of its own, and then one for each stage in order.
    const std::size_t first_span = profile_.spans.size();
    processor_.observe(this);
    const auto trace = [&] { traced("tile", [&] { trace_tile(tier); }); };
    std::vector<double> times_s(repeat_for(seconds, trace, kMostTracedTiles));
    processor_.observe(nullptr);
    if (!exec_.on_gpu()) stages.erase(stages.begin());
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
      for (std::size_t tile = 0; tile < times_s.size(); ++tile) {
        const TimeSpan& span =
            profile_.spans.at(first_span + tile * (stages.size() + 1) + 1 + stage);
        times_s[tile] = span.end_s - span.start_s;
      }
      std::ranges::sort(times_s);
      stages[stage].tile_s = times_s[times_s.size() / 2];
    }
    return stages;
  }

  void trace_tile(std::size_t tier) {
    mark_s_ = now_s();
    uploading_ = exec_.on_gpu();
    start(tier);
    const pipeline::TileOutputs outputs = processor_.finish();
    end("fetch products");
    firmware::encode_labels(class_labels(outputs));
    end("encode");
  }

  void begin(std::string_view /*stage*/) override {
    if (std::exchange(uploading_, false)) end("upload");
  }
  void end(std::string_view stage) override {
    exec_.wait();
    const double start_s = std::exchange(mark_s_, now_s());
    profile_.spans.push_back({std::string(stage), start_s, mark_s_});
  }

  const Workload& workload_;
  kernels::Executor& exec_;
  BackendProfile& profile_;
  pipeline::Request request_;
  pipeline::ProcessorPlan plan_;
  hal::Meters meters_;
  kernels::Buffer<std::byte> bytes_;
  std::vector<hal::LineInfo> lines_;
  pipeline::Processor processor_;
  std::chrono::steady_clock::time_point zero_ = std::chrono::steady_clock::now();
  std::size_t next_tile_ = 0;
  hal::GaugeSample last_sample_;
  double mark_s_ = 0;  ///< Where the last stage ended.
  bool uploading_ = false;
};

}  // namespace

BackendProfile measure_backend(const Workload& workload, const config::Mission& mission,
                               kernels::Backend backend, double seconds) {
  kernels::ExecutorOptions options = for_console(mission.compute);
  options.backend = backend;
  kernels::Executor exec(options);
  BackendProfile profile;
  profile.backend = backend;
  profile.device = exec.device().name();
  profile.threads = exec.threads();
  profile.memory = pipeline::Processor::plan(exec, workload.model, workload.format,
                                             request_of(workload, mission))
                       .memory;
  exec.require_memory(static_cast<double>(profile.memory.total_bytes() + workload.bytes.size()),
                      "profiling", "lower tile.lines");

  Profiler profiler(workload, mission, exec, profile);
  profiler.measure_idle(seconds);
  const std::string task = "profiling on " + std::string(to_string(backend));
  const std::size_t tiers = workload.model.tiers.size();
  for (std::size_t tier = 0; tier < tiers; ++tier) {
    show_progress(task, static_cast<double>(tier) / static_cast<double>(tiers));
    profile.tiers.push_back(profiler.measure_tier(tier, seconds));
  }
  clear_progress();
  return profile;
}

}  // namespace swathe::ground
