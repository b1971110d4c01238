#include "firmware/flight.hpp"

#include <algorithm>
#include <future>
#include <utility>

#include "firmware/capture/capture.hpp"
#include "firmware/processing/self_test.hpp"
#include "firmware/processing/tile_loop.hpp"
#include "firmware/supervision/log.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using kernels::join_text;

/// Whether the governor will act on the meter's figures.
bool needs_power_fit(const pipeline::Limits& limits, const hal::Meters& meters) {
  return (limits.power_w || limits.energy_j) &&
         meters.info().prior.source == hal::EnergySource::measured;
}

/// Runs `body`. If it throws, the other threads are stopped first, or they would wait for ever.
template <class Body>
auto or_stop(const std::stop_source& stop, const Body& body) {
  try {
    return body();
  } catch (...) {
    std::stop_source(stop).request_stop();
    throw;
  }
}

/// Closes a queue when the thread at one of its ends leaves, by whatever way.
template <class Queue>
class Closer {
 public:
  explicit Closer(Queue& queue) : queue_(queue) {}
  ~Closer() { queue_.close(); }
  Closer(const Closer&) = delete;
  Closer& operator=(const Closer&) = delete;

 private:
  Queue& queue_;
};

/// Numbers the tiers as `model` does, and after them those that it lacks.
void renumber_tiers(FlightReport& report, const pipeline::Model& model) {
  std::vector<std::string> names;
  for (const pipeline::Tier& tier : model.tiers) names.push_back(tier.name);
  const auto number_of = [&](std::size_t old) {
    const auto found = std::ranges::find(names, report.tier_names[old]);
    return static_cast<std::size_t>(found - names.begin());
  };
  std::vector<std::uint64_t> tiles(names.size());
  for (std::size_t old = 0; old < report.tier_names.size(); ++old) {
    if (number_of(old) == names.size()) names.push_back(report.tier_names[old]);
    tiles.resize(names.size());
    tiles[number_of(old)] = report.processing.tiles_by_tier[old];
  }
  for (LoggedEvent& logged : report.processing.events)
    logged.event.tier = number_of(logged.event.tier);
  report.tier_names = std::move(names);
  report.processing.tiles_by_tier = std::move(tiles);
}

}  // namespace

Flight::Flight(const Hardware& hardware, const pipeline::Model& model, FlightOptions options)
    : hardware_(hardware),
      sensor_(hardware.sensor, hardware.clock),
      model_(&model),
      mission_model_id_(pipeline::model_id(model)),
      options_(std::move(options)),
      plan_(plan_flight(hardware.exec, model, hardware.sensor.info(), options_)),
      outbox_(options_.storage_dir, options_.downlink.quota_bytes),
      ring_(hardware.exec, plan_.format, plan_.ring_tiles),
      products_(product_context(model)),
      processor_(std::in_place, hardware.exec, model, plan_.format, products_->request()),
      store_(options_.storage_dir / "deferred", plan_.format, options_.deferred_bytes),
      controls_(options_.governor),
      power_(hardware.meters.info().prior, model.tiers.size()),
      commander_(options_.storage_dir, describe_mission()) {
  offer_commands();
  SelfTest test(ring_, *processor_, *model_, hardware_.clock);
  // The first round also pays for page faults and for loading CUDA's kernels.
  const bool costs_matter =
      hardware.sensor.info().paced || options_.governor != pipeline::GovernorSettings{};
  self_test_s_ = test.time_tiers(costs_matter || hardware.exec.on_gpu() ? 2 : 1);
  if (needs_power_fit(options_.governor.limits, hardware.meters)) {
    test.fit_power(power_, hardware.meters, {});
  }
}

TierMeasurements Flight::measure_tiers() {
  SelfTest test(ring_, *processor_, *model_, hardware_.clock);
  const std::vector<double> again_s = test.time_tiers(2);
  if (needs_power_fit(options_.governor.limits, hardware_.meters)) {
    for (std::size_t tier = 0; tier < again_s.size(); ++tier) {
      test.fit_power(power_, hardware_.meters, tier);
    }
  }
  TierMeasurements measurements{{}, power_.idle_w(), power_.source()};
  for (std::size_t tier = 0; tier < again_s.size(); ++tier) {
    measurements.tiers.push_back({model_->tiers[tier].accuracy,
                                  std::min(self_test_s_[tier], again_s[tier]),
                                  power_.active_w(tier)});
  }
  return measurements;
}

FlightReport Flight::run(const std::stop_token& stop) {
  FlightReport report;
  commander_.restore();
  if (processor_fault_) std::rethrow_exception(processor_fault_);
  renumber_tiers(report, *model_);
  take_off(report);
  const Progress before = outbox_.progress();
  observing_ = !before.ended;

  const std::jthread supervisor =
      supervise(hardware_.watchdog, pulses_, [this] { hardware_.link.wake(); });
  std::stop_source halt;
  const std::stop_callback halt_on_stop(stop, [&halt] { halt.request_stop(); });
  OutboxQueue queue([this] { hardware_.link.wake(); });
  std::future<DownlinkReport> downlink = std::async(std::launch::async, [&] {
    const Closer closer(queue);
    return or_stop(halt, [&] {
      return run_downlink({queue, outbox_, commander_, hardware_.link, hardware_.clock, pulses_,
                           [this] { return health(); }},
                          options_.downlink, halt.get_token());
    });
  });
  {
    const Closer closer(queue);
    report_notices(queue, before.lines, report);
    if (!before.ended) or_stop(halt, [&] { observe(queue, before, halt, report); });
  }
  observing_ = false;
  while (downlink.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    pulses_.processing.beat();
    if (!halt.stop_requested()) or_stop(halt, [&] { run_exclusive_task(queue, report); });
  }
  report.downlink = downlink.get();

  const Progress& after = outbox_.progress();
  report.ended = after.ended;
  report.lines_lost = after.lines_lost - before.lines_lost;
  report.lines_in = after.lines - before.lines;
  report.lines_processed = after.lines_processed() - before.lines_processed();
  report.lines_deferred = after.lines_deferred;
  report.packets_waiting = outbox_.size();
  return report;
}

pipeline::ProductContext Flight::product_context(const pipeline::Model& model) const {
  return {options_.products, model, hardware_.sensor.info(), options_.tile_lines};
}

void Flight::take_off(FlightReport& report) {
  const hal::SensorInfo& sensor = hardware_.sensor.info();
  report.resumed = outbox_.resume_or_begin(
      {options_.vehicle, sensor.source, mission_model_id_, options_.tile_lines}, manifest());
  has_taken_off_ = true;
  report.flight = outbox_.flight();
  const std::uint64_t line = outbox_.progress().lines;
  if (report.resumed) hardware_.sensor.seek(plan_.format.halo_start(line));
  log_info(join_text("flight ", flight_name(report.flight),
                     report.resumed ? join_text(" resumes at line ", line) : " begins", " on ",
                     to_string(hardware_.exec.backend())));
}

void Flight::report_notices(OutboxQueue& queue, std::uint64_t line, FlightReport& report) const {
  for (const pipeline::FlightEvent& notice : options_.notices) {
    report.processing.events.push_back({hardware_.clock.now(), line, notice});
    queue.push(event_entry(
        {date_now(), line, std::string(notice.kind), std::string(notice.reason), notice.text}, 0));
  }
}

OutboxEntry Flight::manifest() const {
  return manifest_entry(sensor_.info(), *model_, options_.tile_lines, start_);
}

pipeline::GovernorOptions Flight::governor_options(const Progress& progress) const {
  pipeline::GovernorOptions options{.self_test_s = self_test_s_,
                                    .depth = processor_.value().depth(),
                                    .tile_lines = plan_.format.lines,
                                    .ring_tiles = plan_.ring_tiles,
                                    .paced = hardware_.sensor.info().paced,
                                    .first_line = progress.lines,
                                    .lines = hardware_.sensor.info().lines,
                                    .spent_j = static_cast<double>(progress.spent_mj) / 1000};
  for (const pipeline::Tier& tier : model_->tiers) {
    options.tier_names.push_back(tier.name);
    options.accuracies.push_back(tier.accuracy);
  }
  return options;
}

std::unique_ptr<Recorder> Flight::start_recorder(std::uint64_t flight) const {
  if (options_.recording.dir.empty()) return nullptr;
  return std::make_unique<Recorder>(options_.recording, flight_name(flight),
                                    hardware_.sensor.info(), options_.tile_lines, hardware_.pose,
                                    date_of_zero(hardware_.clock.now()));
}

void Flight::observe(OutboxQueue& queue, const Progress& progress, const std::stop_source& stop,
                     FlightReport& report) {
  const std::unique_ptr<Recorder> recorder = start_recorder(report.flight);
  for (OutboxEntry& entry : product_entries(products_.value().begin().others, 0))
    queue.push(std::move(entry));
  SavedState state(options_.storage_dir, hardware_.sensor.info().source, report.resumed);
  Backlog backlog({ring_, store_, queue, controls_, hardware_.clock, report.processing},
                  report.flight, progress, hardware_.sensor.info().paced);

  // Spent joules end the capture, but not the downlink.
  std::stop_source cut_short;
  const std::stop_callback cut_on_stop(stop.get_token(), [&] { cut_short.request_stop(); });
  const std::stop_callback cancel_on_cut(cut_short.get_token(), [this] { ring_.cancel(); });
  std::future<CaptureReport> capture = std::async(std::launch::async, [&] {
    const Closer closer(ring_);
    return run_capture(sensor_, ring_, progress.lines, cut_short.get_token(),
                       {hardware_.pose, recorder.get(), &pulses_.capture});
  });

  if (!or_stop(stop,
               [&] { return process(backlog, state, recorder.get(), progress, queue, report); }))
    cut_short.request_stop();

  const CaptureReport captured = capture.get();
  if (recorder) report.recording = recorder->finish();
  report.first_line_time = captured.first_line_time;
  const bool has_ended = captured.lines && !cut_short.stop_requested();
  queue.push(state.close(has_ended));
  backlog.close(has_ended ? captured.lines : std::nullopt);
  if (has_ended) log_info("the sensor has ended; waiting for the ground's acknowledgements");
}

/// Returns false if the joules ran out. An exclusive task ends a loop, as it may change the model.
bool Flight::process(Backlog& backlog, SavedState& state, Recorder* recorder, Progress progress,
                     OutboxQueue& queue, FlightReport& report) {
  const auto read_meters = [&] {
    const hal::MeterReadings readings = hardware_.meters.read();
    report.processing.hottest_c = std::max(report.processing.hottest_c, readings.temperature_c);
    return readings;
  };
  for (;;) {
    if (std::exchange(model_changes_, 0) > 0) {
      power_ = pipeline::PowerFit(hardware_.meters.info().prior, model_->tiers.size());
    }
    pipeline::Governor governor(governor_options(progress), hardware_.clock, controls_, power_,
                                read_meters, std::bind_front(&Backlog::report, &backlog));
    TileLoop loop(
        {backlog, governor, processor_.value(), products_.value(), state, queue, hardware_.clock,
         report.processing, std::bind_front(&Backlog::wait, &backlog), recorder},
        pipeline::model_id(*model_));
    bool goes_on = true;
    while (goes_on && !commander_.has_exclusive_task()) {
      pulses_.processing.beat();
      goes_on = loop.step();
    }
    loop.drain();
    const pipeline::Energy spent = power_.total();
    report.energy = {report.energy.joules + spent.joules, report.energy.seconds + spent.seconds,
                     spent.source};
    if (!goes_on) return !loop.out_of_energy();
    progress.spent_mj += static_cast<std::uint64_t>(1000 * spent.joules);
    run_exclusive_task(queue, report);
  }
}

void Flight::run_exclusive_task(OutboxQueue& queue, FlightReport& report) {
  if (!commander_.has_exclusive_task()) return;
  const std::size_t changes_before = model_changes_;
  commander_.run_exclusive_task();
  if (processor_fault_) std::rethrow_exception(processor_fault_);
  hardware_.link.wake();
  if (model_changes_ == changes_before) return;
  queue.push(manifest());
  renumber_tiers(report, *model_);
}

}  // namespace swathe::firmware
