#include "firmware/swathed/service_setup.hpp"

#include <algorithm>
#include <utility>

#include "firmware/autopilot/companion.hpp"
#include "firmware/service/service.hpp"
#include "firmware/supervision/log.hpp"
#include "firmware/swathed/link_setup.hpp"
#include "firmware/wire/ccsds123_codec.hpp"
#include "pipeline/products/catalogue.hpp"

namespace swathe::firmware {
namespace {

/// A replay stands in for the camera. It is cut into pieces of the capture's length, taken in turn.
config::Mission mission_of_capture(config::Mission mission, std::uint64_t number,
                                   std::uint64_t lines) {
  if (mission.sensor.cube.empty()) {
    mission.live.lines = lines;
    return mission;
  }
  const hal::CubeHeader cube = hal::inspect_cube(mission.sensor.cube).header;
  hal::Crop crop = mission.sensor.crop.value_or(hal::Crop{0, 0, cube.lines, cube.format.samples});
  lines = std::min<std::uint64_t>(lines, crop.lines);
  crop.line += number % (crop.lines / lines) * lines;
  crop.lines = lines;
  mission.sensor.crop = crop;
  return mission;
}

void warn_of_past_schedule(const config::ServiceOptions& service) {
  const double now_s = std::chrono::duration<double>(date_now().time_since_epoch()).count();
  const auto has_passed = [now_s](double unix_s) { return unix_s < now_s; };
  if (!service.captures_unix_s.empty() && std::ranges::all_of(service.captures_unix_s, has_passed))
    log_warning("every date in service.captures has passed");
  const hal::Timetable& windows = service.windows;
  if (!windows.intervals.empty() && windows.period_s == 0 &&
      std::ranges::all_of(windows.intervals, has_passed, &hal::Interval::to_s))
    log_warning("every window in service.windows has passed, and none repeats");
}

}  // namespace

void check_service(const config::Mission& mission, const pipeline::Model& model) {
  using kernels::require;
  const config::ServiceOptions& service = mission.service;
  if (!service.is_enabled) {
    return require(
        service.captures_unix_s.empty() && !service.waits() && mission.blocks.most_mib == 0,
        "the keys under service and blocks need service.enabled");
  }
  require(!mission.recording.dir.empty(), "recording.dir is not set, and service.enabled needs it");
  require(!Companion::is_asked_for(mission),
          "service.enabled cannot go with the keys under autopilot and capture");
  require(mission.live.lines == 0,
          "with service.enabled, set service.capture_lines and not sensor.lines");
  require(mission.blocks.most_mib > 0 ||
              (mission.blocks.first.empty() && mission.blocks.skip_over.empty()),
          "blocks.most_mib is 0, so the rules under blocks would send nothing");
  const BlockRanking ranking(mission.blocks, model.legend);
  warn_of_past_schedule(service);
}

void run_service(const config::Mission& mission, const pipeline::Model& model, Sensors camera,
                 const Driver& driver, const FlyForService& fly, const std::stop_token& stop) {
  const hal::SensorInfo info = camera.lines->info();
  const std::size_t buffer_bytes = camera.buffer_bytes;
  for (const std::string& warning : camera.warnings) log_warning(warning);
  camera = {};
  if (mission.blocks.most_mib > 0 && mission.blocks.coding == "ccsds123") {
    hal::LineFormat recorded = info.format;
    if (is_packed(recorded.type)) recorded.type = hal::SampleType::uint16;
    try {
      ccsds123_header(recorded, 1);
    } catch (const std::invalid_argument& refusal) {
      throw std::invalid_argument(
          kernels::join_text("blocks.coding must be swathe: ", refusal.what()));
    }
  }

  config::Mission of_flights = mission;
  of_flights.sensor.cube.clear();
  of_flights.live.is_simulated = false;
  of_flights.products.of<pipeline::CatalogueOptions>().is_on = true;
  Service service({mission, model, info, downlink_options(mission),
                   [&](std::uint64_t number, std::uint64_t lines) {
                     Sensors opened =
                         open_sensors(mission_of_capture(mission, number, lines), driver);
                     return OpenCamera{std::move(opened.lines), std::move(opened.pose)};
                   },
                   [&](std::unique_ptr<hal::LineSensor> lines, const ServiceHooks& hooks,
                       const std::stop_token& end) {
                     fly(of_flights, {std::move(lines), nullptr, "the camera", 0, buffer_bytes, {}},
                         hooks, end);
                   }});
  service.run(stop);
}

}  // namespace swathe::firmware
