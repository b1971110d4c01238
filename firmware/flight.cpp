#include "firmware/flight.hpp"

#include <future>

#include "firmware/capture.hpp"
#include "firmware/log.hpp"
#include "firmware/process.hpp"
#include "firmware/self_test.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using kernels::join_text;

UnixTime date_now() {
  return std::chrono::floor<UnixTime::duration>(std::chrono::system_clock::now());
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

}  // namespace

Flight::Flight(const Hardware& hardware, const pipeline::Model& model, FlightOptions options)
    : hardware_(hardware),
      model_(model),
      options_(std::move(options)),
      plan_(plan_flight(hardware.exec, model, hardware.sensor.info(), options_)),
      outbox_(options_.storage_dir),
      ring_(hardware.exec, plan_.format, plan_.ring_tiles),
      processor_(hardware.exec, model, plan_.format) {
  // CUDA loads each kernel at its first launch, which would hold up the first real tile.
  if (hardware.exec.on_gpu()) self_test();
}

std::chrono::nanoseconds Flight::self_test() {
  return run_self_test(ring_, processor_, model_, hardware_.clock);
}

FlightReport Flight::run(const std::stop_token& stop) {
  FlightReport report{.tiles_by_tier = std::vector<std::uint64_t>(model_.tiers.size())};
  take_off(report);
  const Progress before = outbox_.progress();

  std::stop_source halt;
  const std::stop_callback halt_on_stop(stop, [&halt] { halt.request_stop(); });
  ProductQueue products([this] { hardware_.link.wake(); });
  std::future<DownlinkReport> downlink = std::async(std::launch::async, [&] {
    const Closer closer(products);
    return or_stop(halt, [&] {
      return run_downlink(products, outbox_, hardware_.link, hardware_.clock, options_.downlink,
                          halt.get_token());
    });
  });
  {
    const Closer closer(products);
    if (!before.ended) or_stop(halt, [&] { observe(products, before, halt, report); });
  }
  report.downlink = downlink.get();

  const Progress& after = outbox_.progress();
  report.ended = after.ended;
  report.lines_lost = after.lines_lost - before.lines_lost;
  report.lines_processed = after.lines - before.lines - report.lines_lost;
  report.packets_waiting = outbox_.size();
  return report;
}

void Flight::take_off(FlightReport& report) {
  const hal::SensorInfo& sensor = hardware_.sensor.info();
  report.resumed = outbox_.resume_or_begin(
      {options_.vehicle, sensor.source, pipeline::model_id(model_), options_.tile_lines},
      manifest_product(sensor, model_, options_.tile_lines, date_now()));
  report.flight = outbox_.flight();
  const std::uint64_t line = outbox_.progress().lines;
  if (report.resumed) hardware_.sensor.seek(line);
  log_info(join_text("flight ", flight_name(report.flight),
                     report.resumed ? join_text(" resumes at line ", line) : " begins", " on ",
                     to_string(hardware_.exec.backend())));
}

void Flight::observe(ProductQueue& products, Progress progress, const std::stop_source& stop,
                     FlightReport& report) {
  // Taken once, so that a jump of the wall clock does not tear the lines' times apart.
  const UnixTime clock_zero =
      date_now() - std::chrono::floor<UnixTime::duration>(hardware_.clock.now());
  const std::stop_callback cancel_on_stop(stop.get_token(), [this] { ring_.cancel(); });
  std::future<CaptureReport> capture = std::async(std::launch::async, [&, first = progress.lines] {
    const Closer closer(ring_);
    return run_capture(hardware_.sensor, ring_, first, stop.get_token());
  });

  const auto best_tier = [](const pipeline::Tile& /*tile*/) { return std::size_t{0}; };
  const auto deliver = [&](const pipeline::Tile& tile, const pipeline::TileProducts& made) {
    products.push(tile_product(tile, made, clock_zero, progress));
    ++report.tiles_by_tier[made.tier];
  };
  or_stop(stop, [&] { run_process(ring_, processor_, {best_tier, deliver}); });

  const CaptureReport captured = capture.get();
  report.first_line_time = captured.first_line_time;
  if (captured.lines && !stop.stop_requested()) {
    products.push(end_product(*captured.lines, progress));
    log_info("the sensor has ended; waiting for the ground's acknowledgements");
  }
}

}  // namespace swathe::firmware
