#include "ground/simulation/simulation.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <stdexcept>

#include <unistd.h>

#include "config/mission.hpp"
#include "ground/formats/converter.hpp"
#include "ground/simulation/heard_messages.hpp"
#include "ground/simulation/simulated_station.hpp"
#include "ground/simulation/simulated_survey.hpp"
#include "ground/simulation/simulated_vehicle.hpp"
#include "ground/simulation/station_shortcut.hpp"
#include "ground/simulation/vehicle_command.hpp"
#include "ground/station/command_queue.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"
#include "sim/autopilot.hpp"
#include "sim/camera.hpp"
#include "sim/radio.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using sim::seconds_in;
using std::chrono::nanoseconds;

/// How soon the child's exit is noticed. Packets wake the station at once.
constexpr std::chrono::milliseconds kChildInterval{20};
/// A one-way link does not say when it is done, so it is given this much silence.
constexpr std::chrono::milliseconds kLastSilence{300};

hal::LinkOptions loopback(const config::LinkOptions& link) {
  const hal::LinkMode mode = hal::mode_for(link.mode, link.endpoint);
  return {.endpoint = mode == hal::LinkMode::ccsds ? "udp://127.0.0.1:*" : "tcp://127.0.0.1:*",
          .most_message_bytes = firmware::kMostPacketBytes,
          .mode = mode,
          .apid = static_cast<std::uint16_t>(link.apid)};
}

config::Mission mission_of(const SimulationOptions& options) {
  return config::load_mission(
      options.mission.empty() ? std::nullopt : std::optional(options.mission), options.overrides);
}

double lines_of(const config::Mission& mission) {
  return static_cast<double>(hal::ReplaySensor(mission.sensor).info().lines.value());
}

/// Sets the line rate by the scenario's survey or its duration. --set wins over the duration.
SimulationOptions paced(SimulationOptions options) {
  if (options.scenario && options.scenario->survey.is_flown()) {
    const double rate_hz = options.scenario->survey.line_rate_hz();
    options.overrides.push_back("sensor.line_rate_hz=" + hal::format_number(rate_hz));
  }
  if (!options.scenario || !options.scenario->duration_s) return options;
  const double rate_hz = lines_of(mission_of(options)) / *options.scenario->duration_s;
  options.overrides.insert(options.overrides.begin(),
                           "sensor.line_rate_hz=" + hal::format_number(rate_hz));
  return options;
}

class Simulation {
 public:
  explicit Simulation(const SimulationOptions& options)
      : options_(options),
        scenario_(options.scenario.value_or(sim::Scenario{})),
        mission_(mission_of(options)),
        work_(options.folder, ".sim-"),
        station_(prepared(station_options()), station_link(), scenario_.station),
        radio_(make_radio()),
        survey_(make_survey()),
        camera_(make_camera()),
        autopilot_(make_autopilot()),
        computer_(make_computer()),
        vehicle_(make_vehicle()) {
    if (options.scenario || !mission_.recording.dir.empty())
      shortcut_.emplace(options.folder / "station", station_.folder());
  }

  SimulationResult run(const std::stop_token& stop) {
    SimulationResult result;
    while (!vehicle_.has_ended()) {
      if (options_.scenario) result.in_time = follow_scenario();
      if (!options_.scenario) vehicle_.set_power(true);
      if (stop.stop_requested() || !result.in_time) vehicle_.stop();
      listen();
    }
    if (!station_.link().can_reply()) drain_link(stop);
    result.outcome = vehicle_.outcome();
    result.last_arrival = station_.current().counts().last_arrival.value_or(clock_.now());
    const double seconds = seconds_in(clock_.now() - start_);
    warn_of_faults_to_come();

    const std::vector<ReceivedFlight> flights = station_.publish();
    const bool has_map =
        std::ranges::any_of(flights, [](const auto& flight) { return flight.record.lines > 0; });
    if (!has_map && (stop.stop_requested() || !options_.scenario)) {
      throw std::runtime_error(stop.stop_requested() ? "stopped before the first tile was finished"
                                                     : "swathed ended without a map");
    }
    set_aside_earlier_flights(options_.folder);
    const hal::Warn warn_of_map = std::bind_front(&Simulation::warn, this);
    if (survey_) survey_->keep(flights, options_.folder);
    std::uint64_t mapped_lines = 0;
    if (scenario_.orbit.is_flown()) {
      // Each capture is of another place, and the last start's outcome tells of one at most.
      keep_flights(flights, options_.folder);
      result.outcome.clear();
      for (const ReceivedFlight& flight : flights) {
        mapped_lines += flight.record.lines_received;
        if (flight.record.lines > 0 && mapped_lines == flight.record.lines_received)
          join_maps({flight}, options_.folder, warn_of_map);
      }
    } else if (has_map) {
      mapped_lines = join_maps(flights, options_.folder, warn_of_map);
    }
    if (options_.scenario) result.findings = measure(flights, mapped_lines, seconds);
    if (survey_) survey_->measure(has_map ? options_.folder / "classes.img" : "", result.findings);
    if (scenario_.expects("agreement")) {
      result.findings.measures["agreement"] = has_map ? agreement_with_undisturbed(stop) : 0;
    }
    result.log = vehicle_.log() + warnings_;
    return result;
  }

 private:
  void warn(std::string_view cause) {
    warnings_.append("swathe: warning: ").append(cause).append("\n");
  }

  void warn_of_faults_to_come() {
    if (seconds_in(scenario_clock_.now()) >= scenario_.last_fault_s()) return;
    warn(kernels::join_text("the flight was over before the scenario's fault at ",
                            hal::format_number(scenario_.last_fault_s()),
                            " s; duration_s makes it last longer"));
  }

  void pass_on_warning_of_station(std::string_view cause) {
    const bool is_refusal = cause.starts_with("refused");
    if (is_refusal && options_.scenario) return;
    // Over loopback a refusal is a fault, and the vehicle would repeat its packet for ever.
    if (is_refusal || cause.starts_with("cannot"))
      throw std::runtime_error("the station " + std::string(cause));
    warn(cause);
  }

  StationOptions station_options() {
    StationOptions station{work_ / "station",
                           std::bind_front(&Simulation::pass_on_warning_of_station, this)};
    if (!options_.scenario) return station;
    station.on_product = [this](const auto&, const firmware::Packet& packet, const auto&) {
      heard_.add(packet, seconds_in(scenario_clock_.now()));
    };
    station.on_trouble = [this](const hal::Condition& trouble) {
      heard_.add(trouble, seconds_in(scenario_clock_.now()));
    };
    return station;
  }

  StationOptions prepared(StationOptions station) const {
    if (options_.prepare_station) options_.prepare_station(station);
    return station;
  }

  /// A scenario closes sockets and opens them again, and meanwhile a port might be taken.
  hal::LinkOptions reopenable_link(const std::string& name) const {
    hal::LinkOptions link = loopback(mission_.link);
    if (link.mode != hal::LinkMode::ccsds) link.endpoint = local_endpoint(name);
    return link;
  }

  hal::LinkOptions station_link() const {
    return scenario_.station.replaced.empty() ? loopback(mission_.link)
                                              : reopenable_link("station");
  }

  std::unique_ptr<sim::Radio> make_radio() {
    if (!options_.scenario) return nullptr;
    hal::LinkOptions far = loopback(mission_.link);
    far.endpoint = station_.link().endpoint();
    return std::make_unique<sim::Radio>(scenario_.radio, reopenable_link("radio"), far,
                                        &scenario_clock_);
  }

  std::unique_ptr<SimulatedSurvey> make_survey() const {
    if (!scenario_.survey.is_flown()) return nullptr;
    return std::make_unique<SimulatedSurvey>(scenario_.survey, mission_.sensor, scenario_clock_);
  }

  std::unique_ptr<sim::Camera> make_camera() const {
    if (!survey_ && scenario_.camera == sim::CameraFaults{}) return nullptr;
    kernels::require(mission_.sensor.line_rate_hz > 0 || !scenario_.camera.needs_line_rate(),
                     "the camera's faults are given in seconds, so the scenario needs duration_s, "
                     "or the mission sensor.line_rate_hz");
    const hal::CubeReader cube(mission_.sensor.cube, mission_.sensor.crop);
    hal::write_file(work_ / "camera.hdr",
                    hal::format_envi_header(survey_ ? survey_->camera()->header() : cube.header()));
    std::shared_ptr<hal::LineSensor> source = survey_ ? survey_->camera() : nullptr;
    if (!source) {
      source = std::make_shared<hal::ReplaySensor>(
          hal::ReplayOptions{.cube = mission_.sensor.cube, .crop = mission_.sensor.crop});
    }
    return std::make_unique<sim::Camera>(source, mission_.sensor.line_rate_hz, scenario_.camera,
                                         local_endpoint("camera"));
  }

  std::unique_ptr<sim::Autopilot> make_autopilot() const {
    if (!survey_ && scenario_.autopilot == sim::AutopilotFaults{}) return nullptr;
    return std::make_unique<sim::Autopilot>(scenario_.autopilot,
                                            survey_ ? &survey_->plan() : nullptr, scenario_clock_);
  }

  std::unique_ptr<sim::FaultyComputer> make_computer() const {
    const sim::ComputerFaults& faults = scenario_.computer;
    if (faults == sim::ComputerFaults{}) return nullptr;
    kernels::require(mission_.compute.backend != kernels::Backend::cpu ||
                         (!faults.gpu_fails_to_start && faults.gpu_faults.empty()),
                     "the scenario has faults of the GPU, but compute.backend is cpu");
    return std::make_unique<sim::FaultyComputer>(
        faults, sim::FaultyComputer::Folders{work_ / "vehicle", work_ / "recording", work_.path()});
  }

  /// An abstract socket, since a path may be too long for one.
  std::string local_endpoint(const std::string& name) const {
    return "ipc://@swathe-" + name + std::to_string(getpid()) + work_.path().filename().string();
  }

  SimulatedVehicle make_vehicle() {
    fs::path mission_file = options_.mission;
    if (mission_file.empty()) {
      mission_file = work_ / "mission.yaml";
      hal::write_file(mission_file, "");
    }
    VehicleWiring wiring{radio_ ? radio_->endpoint() : station_.link().endpoint(),
                         work_ / "vehicle"};
    if (camera_) {
      wiring.camera = local_endpoint("camera");
      wiring.camera_header = work_ / "camera.hdr";
    }
    if (autopilot_) wiring.autopilot = autopilot_->endpoint();
    if (survey_) wiring.survey = survey_->mounting();
    // On a disk that seemed full, recording.when_full could delete real recordings.
    if (!scenario_.computer.recording_full.empty()) wiring.recording = work_ / "recording";
    if (scenario_.orbit.is_flown()) {
      wiring.recording = work_ / "recording";
      wiring.orbit = scenario_.orbit.mission_keys(
          seconds_in(std::chrono::system_clock::now().time_since_epoch()));
    }
    return {vehicle_command(mission_file, options_.overrides, mission_, wiring),
            computer_ ? computer_->variables() : std::vector<std::string>{}, work_.path()};
  }

  /// Returns false once its time is up.
  bool follow_scenario() {
    if (!scenario_.from_first_contact || station_.current().latest_flight())
      scenario_clock_.start();
    const nanoseconds now = scenario_clock_.now();
    const bool is_over = is_flight_over();
    const bool is_cut = scenario_.power_cuts.at(now).inside;
    // In this order, what happens to the computer in a power cut finds swathed not running.
    if (!is_over && is_cut) vehicle_.set_power(false);
    if (computer_) computer_->advance(now);
    if (!is_over && !is_cut) vehicle_.set_power(true);
    // After the end, a restart would begin another flight.
    if (is_over && (!vehicle_.is_running() || scenario_.orbit.is_flown())) vehicle_.stop();
    if (computer_ && vehicle_.is_running()) fault_gpu(now);

    station_.advance(now);
    if (stops_.take_due(now)) CommandQueue(station_.folder()).add(mission_.vehicle, {"stop"});
    if (starts_.take_due(now)) CommandQueue(station_.folder()).add(mission_.vehicle, {"start"});
    radio_->is_busy();
    if (camera_) camera_->check();
    return seconds_in(clock_.now() - start_) < scenario_.time_limit_s;
  }

  /// A live camera's earlier flights may still have tiles to send when the latest is complete.
  bool is_flight_over() {
    if (scenario_.orbit.is_flown())
      return seconds_in(scenario_clock_.now()) >= scenario_.orbit.duration_s();
    const std::optional<FlightRecord> latest = station_.current().latest_flight();
    return latest && latest->complete() &&
           (!camera_ ||
            std::ranges::all_of(station_.current().latest_flights(kMostSimulatedFlights),
                                &FlightRecord::ended));
  }

  void fault_gpu(nanoseconds now) {
    using enum sim::FaultyComputer::GpuFault;
    const auto fault = computer_->fault_gpu(now);
    if (fault == real) vehicle_.expect_failure();
    if (fault == pretended) vehicle_.fail();
  }

  void listen() {
    Station& station = station_.current();
    station_.link().wait(kChildInterval);
    station.receive();
    if (survey_) {
      const double flown_s = seconds_in(scenario_clock_.now());
      return options_.on_progress(std::min(flown_s / survey_->plan().duration_s(), 1.0));
    }
    if (const auto flight = station.latest_flight(); flight && flight->expected_lines > 0) {
      options_.on_progress(double(flight->lines) / double(flight->expected_lines));
    }
  }

  void drain_link(const std::stop_token& stop) {
    for (nanoseconds heard = clock_.now();
         clock_.now() - heard < kLastSilence && !stop.stop_requested();) {
      const std::uint64_t bytes = station_.bytes_received();
      listen();
      if (station_.bytes_received() != bytes || (radio_ && radio_->is_busy())) heard = clock_.now();
    }
  }

  double lines_to_map() const {
    const sim::Orbit& orbit = scenario_.orbit;
    if (!orbit.is_flown()) return lines_of(mission_);
    return std::min(lines_of(mission_), static_cast<double>(mission_.service.capture_lines)) *
           static_cast<double>(orbit.captures.times_s().size());
  }

  sim::Findings measure(const std::vector<ReceivedFlight>& flights, std::uint64_t mapped_lines,
                        double seconds) {
    // Where one station took over from another, the later one's view of a flight counts.
    std::map<std::uint64_t, const ReceivedFlight*> latest;
    for (const ReceivedFlight& flight : flights) latest[flight.record.id] = &flight;
    sim::Findings findings{
        {{"mapped_share", std::min(1.0, static_cast<double>(mapped_lines) / lines_to_map())},
         {"messages_missing", 0},
         {"messages_dropped", 0},
         {"manifests_missing", 0},
         {"bytes_received", station_.bytes_received()},
         {"packets_refused", station_.packets_refused()},
         {"power_cuts", vehicle_.power_cuts()},
         {"flights", latest.size()},
         {"seconds", seconds}}};
    for (const auto& [id, flight] : latest) {
      findings.measures["messages_missing"] += static_cast<double>(flight->record.missing());
      findings.measures["messages_dropped"] += static_cast<double>(flight->record.dropped);
      if (flight->manifest.samples == 0) ++findings.measures["manifests_missing"];
    }
    heard_.report(findings);
    if (autopilot_) std::ranges::copy(autopilot_->finish(), std::back_inserter(findings.events));
    std::ranges::stable_sort(findings.events, {}, &sim::HeardEvent::seconds);
    return findings;
  }

  double agreement_with_undisturbed(const std::stop_token& stop) const {
    SimulationOptions calm{options_.mission, options_.overrides, work_ / "calm",
                           options_.on_progress};
    for (const char* key : {"sensor.line_rate_hz", "link.mode", "link.endpoint", "link.rate_bit_s",
                            "link.contacts", "storage.outbox_mib", "budget.latency_ms",
                            "budget.power_w", "budget.energy_j", "budget.temperature_c"}) {
      calm.overrides.push_back(std::string(key) + "=");
    }
    fs::create_directory(calm.folder);
    simulate(calm, stop);
    return agreement(options_.folder / "classes.img", calm.folder / "classes.img");
  }

  const SimulationOptions& options_;
  sim::Scenario scenario_;  ///< One without faults where the options have none.
  const hal::Clock& clock_ = hal::monotonic_clock();
  sim::ScenarioClock scenario_clock_;
  sim::Moments stops_ = scenario_.pauses.starts();
  sim::Moments starts_ = scenario_.pauses.ends();
  config::Mission mission_;
  /// Holds the outbox and the station's files. It lies inside the output folder, so that the
  /// finished map need not be copied.
  ScratchFolder work_;
  std::string warnings_;
  HeardMessages heard_;
  SimulatedStation station_;
  std::optional<StationShortcut> shortcut_;  ///< For a rehearsal, or a flight that can be taught.
  std::unique_ptr<sim::Radio> radio_;
  std::unique_ptr<SimulatedSurvey> survey_;
  std::unique_ptr<sim::Camera> camera_;
  std::unique_ptr<sim::Autopilot> autopilot_;
  std::unique_ptr<sim::FaultyComputer> computer_;
  SimulatedVehicle vehicle_;
  nanoseconds start_ = clock_.now();
};

}  // namespace

SimulationResult simulate(const SimulationOptions& options, const std::stop_token& stop) {
  return Simulation(paced(options)).run(stop);
}

}  // namespace swathe::ground
