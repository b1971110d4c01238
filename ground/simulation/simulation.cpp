#include "ground/simulation/simulation.hpp"

#include <algorithm>
#include <stdexcept>

#include <unistd.h>

#include "config/mission.hpp"
#include "ground/formats/converter.hpp"
#include "ground/simulation/simulated_vehicle.hpp"
#include "ground/station/station.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"
#include "sim/camera.hpp"
#include "sim/radio.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using std::chrono::nanoseconds;
using Seconds = std::chrono::duration<double>;

/// How soon the child's exit is noticed. Packets wake the station at once.
constexpr std::chrono::milliseconds kChildInterval{20};
/// A one-way link does not say when it is done, so it is given this much silence.
constexpr std::chrono::milliseconds kLastSilence{300};
constexpr std::size_t kMostFlights = 4096;

using Labels = std::vector<std::uint16_t>;

/// Lays two files of labels over each other a piece at a time. `other` has no data beyond its end.
template <class Visit>
void for_each_piece(const fs::path& map, const fs::path& other, const Visit& visit) {
  constexpr std::uint64_t kPieceBytes = std::uint64_t{1} << 20U;
  const hal::InputFile ours(map);
  const hal::InputFile theirs(other);
  for (std::uint64_t offset = 0; offset < ours.size_bytes(); offset += kPieceBytes) {
    Labels first(std::min(kPieceBytes, ours.size_bytes() - offset) / 2);
    Labels second(first.size());
    ours.read(offset, as_writable_bytes(std::span(first)));
    const std::uint64_t left = theirs.size_bytes() - std::min(offset, theirs.size_bytes());
    theirs.read(offset,
                as_writable_bytes(std::span(second).first(std::min(second.size(), left / 2))));
    visit(first, second);
  }
}

/// Gives each pixel of `map` that has no data the label of `other`.
void fill_gaps(const fs::path& map, const fs::path& other) {
  hal::OutputFile filled(map);
  for_each_piece(map, other, [&](Labels& ours, const Labels& theirs) {
    for (std::size_t i = 0; i < ours.size(); ++i) ours[i] = ours[i] == 0 ? theirs[i] : ours[i];
    filled.write(as_bytes(std::span(ours)));
  });
  filled.commit();
}

/// Of the pixels that `map` has data for, the share that `other` labels alike.
double agreement(const fs::path& map, const fs::path& other) {
  double labelled = 0;
  double alike = 0;
  for_each_piece(map, other, [&](const Labels& ours, const Labels& theirs) {
    for (std::size_t i = 0; i < ours.size(); ++i) {
      if (ours[i] != 0) ++labelled;
      if (ours[i] != 0 && ours[i] == theirs[i]) ++alike;
    }
  });
  return labelled > 0 ? alike / labelled : 0;
}

hal::LinkOptions loopback(const config::LinkOptions& link) {
  const hal::LinkMode mode = hal::mode_for(link.mode, link.endpoint);
  return {.endpoint = mode == hal::LinkMode::ccsds ? "udp://127.0.0.1:*" : "tcp://127.0.0.1:*",
          .most_message_bytes = firmware::kMostPacketBytes,
          .mode = mode,
          .apid = static_cast<std::uint16_t>(link.apid)};
}

class Simulation {
 public:
  explicit Simulation(const SimulationOptions& options)
      : options_(options),
        mission_(config::load_mission(
            options.mission.empty() ? std::nullopt : std::optional(options.mission),
            options.overrides)),
        work_(options.folder, ".sim-"),
        link_(hal::listen_link(loopback(mission_.link))),
        station_({work_ / "station", [this](std::string_view cause) { warn(cause); }}, *link_,
                 clock_),
        radio_(make_radio()),
        camera_(make_camera()),
        vehicle_(vehicle_command(), work_.path()) {}

  SimulationResult run(const std::stop_token& stop) {
    SimulationResult result;
    while (!vehicle_.has_ended()) {
      if (options_.scenario) result.in_time = follow(*options_.scenario);
      if (!options_.scenario) vehicle_.set_power(true);
      if (stop.stop_requested() || !result.in_time) vehicle_.stop();
      listen();
    }
    if (!link_->can_reply()) drain_link(stop);
    result.outcome = vehicle_.outcome();
    result.last_arrival = station_.counts().last_arrival.value_or(clock_.now());
    const double seconds = Seconds(clock_.now() - start_).count();

    const std::vector<FlightRecord> flights = station_.latest_flights(kMostFlights);
    const bool has_map =
        std::ranges::any_of(flights, [](const auto& flight) { return flight.lines > 0; });
    if (!has_map && (stop.stop_requested() || !options_.scenario)) {
      throw std::runtime_error(stop.stop_requested() ? "stopped before the first tile was finished"
                                                     : "swathed ended without a map");
    }
    station_.publish();
    if (has_map) show_map(flights);
    if (options_.scenario) result.measures = measure(flights, seconds);
    if (options_.scenario && options_.scenario->expects("agreement")) {
      result.measures["agreement"] = has_map ? agreement_with_undisturbed(stop) : 0;
    }
    result.log = vehicle_.log() + warnings_;
    return result;
  }

 private:
  void warn(std::string_view cause) {
    const bool is_refusal = cause.starts_with("refused");
    if (is_refusal && radio_) return;
    // Over loopback a refusal is a fault, and the vehicle would repeat its packet for ever.
    if (is_refusal || cause.starts_with("cannot"))
      throw std::runtime_error("the station " + std::string(cause));
    warnings_.append("swathe: warning: ").append(cause).append("\n");
  }

  std::unique_ptr<sim::Radio> make_radio() const {
    if (!options_.scenario) return nullptr;
    hal::LinkOptions near = loopback(mission_.link);
    hal::LinkOptions far = near;
    far.endpoint = link_->endpoint();
    // The radio closes this socket in an outage, and another program might take a port meanwhile.
    if (near.mode != hal::LinkMode::ccsds) near.endpoint = local_endpoint("radio");
    return std::make_unique<sim::Radio>(options_.scenario->radio, near, far);
  }

  std::unique_ptr<sim::Camera> make_camera() const {
    if (!options_.scenario || options_.scenario->camera == sim::CameraFaults{}) return nullptr;
    const hal::CubeReader cube(mission_.sensor.cube, mission_.sensor.crop);
    hal::write_file(work_ / "camera.hdr", hal::format_envi_header(cube.header()));
    return std::make_unique<sim::Camera>(mission_.sensor, options_.scenario->camera,
                                         local_endpoint("camera"));
  }

  /// An abstract socket, since a path may be too long for one.
  std::string local_endpoint(const std::string& name) const {
    return "ipc://@swathe-" + name + std::to_string(getpid()) + work_.path().filename().string();
  }

  std::vector<std::string> vehicle_command() const {
    fs::path mission = options_.mission;
    if (mission.empty()) {
      mission = work_ / "mission.yaml";
      hal::write_file(mission, "");
    }
    std::vector<std::string> overrides = options_.overrides;
    overrides.insert(overrides.end(),
                     {"link.endpoint=" + (radio_ ? radio_->endpoint() : link_->endpoint()),
                      "link.secret_key=", "link.station_key=", "link.drain_timeout_s=unlimited",
                      "storage.dir=" + (work_ / "vehicle").string()});
    if (camera_) {
      overrides.insert(overrides.end(),
                       {"sensor.replay=", "sensor.crop=", "sensor.line_rate_hz=", "camera.samples=",
                        "camera.bands=", "camera.pixel_format=", "camera.orientation=",
                        "sensor.stream=" + local_endpoint("camera"),
                        "camera.header=" + (work_ / "camera.hdr").string(),
                        "camera.line_rate_hz=" + hal::format_number(mission_.sensor.line_rate_hz)});
    }
    // Nobody would wait at a desk for a real pass.
    if (std::ranges::any_of(mission_.link.contacts.intervals, &hal::Interval::dated)) {
      overrides.emplace_back("link.contacts=");
    }
    std::vector<std::string> command{hal::sibling_program("swathed"), "--json", "--quiet"};
    for (const std::string& assignment : overrides)
      command.insert(command.end(), {"--set", assignment});
    command.insert(command.end(), {"--", mission});
    return command;
  }

  /// Returns false once its time is up.
  bool follow(const sim::Scenario& scenario) {
    const nanoseconds now = clock_.now() - start_;
    const std::optional<FlightRecord> flight = station_.latest_flight();
    // After the end, a restart would begin another flight.
    if (!flight || !flight->complete()) {
      vehicle_.set_power(!scenario.power_cuts.at(now).inside);
    } else if (!vehicle_.has_power()) {
      vehicle_.stop();
    }
    radio_->is_busy();
    if (camera_) camera_->check();
    return Seconds(now).count() < scenario.time_limit_s;
  }

  void listen() {
    link_->wait(kChildInterval);
    station_.receive();
    if (const auto flight = station_.latest_flight(); flight && flight->expected_lines > 0) {
      options_.on_progress(double(flight->lines) / double(flight->expected_lines));
    }
  }

  void drain_link(const std::stop_token& stop) {
    for (nanoseconds heard = clock_.now();
         clock_.now() - heard < kLastSilence && !stop.stop_requested();) {
      const std::uint64_t bytes = station_.counts().bytes;
      listen();
      if (station_.counts().bytes != bytes || (radio_ && radio_->is_busy())) heard = clock_.now();
    }
  }

  /// A live camera's flight ends with each power cut, but its lines keep their numbers.
  void show_map(const std::vector<FlightRecord>& flights) {
    const FlightRecord& longest = *std::ranges::max_element(flights, {}, &FlightRecord::lines);
    for (const FlightRecord& flight : flights) {
      if (flight.id != longest.id && flight.lines_received > 0)
        fill_gaps(labels_of(longest), labels_of(flight));
    }
    const MapFolder map = station_.map_of(longest.id);
    if (flights.size() > 1)
      map.publish(longest.lines, longest.samples, station_.manifest(longest.id));
    map.show_in(options_.folder);
  }

  fs::path labels_of(const FlightRecord& flight) const {
    return flight_folder(work_ / "station", flight.id) / "classes.img";
  }

  std::map<std::string, double> measure(const std::vector<FlightRecord>& flights,
                                        double seconds) const {
    const StationCounts& counts = station_.counts();
    std::map<std::string, double> measures{{"mapped_share", 0},
                                           {"messages_missing", 0},
                                           {"messages_dropped", 0},
                                           {"bytes_received", counts.bytes},
                                           {"packets_refused", counts.refused},
                                           {"power_cuts", vehicle_.power_cuts()},
                                           {"flights", flights.size()},
                                           {"seconds", seconds}};
    const auto lines = static_cast<double>(hal::ReplaySensor(mission_.sensor).info().lines.value());
    for (const FlightRecord& flight : flights) {
      measures["mapped_share"] += static_cast<double>(flight.lines_received);
      measures["messages_missing"] += static_cast<double>(flight.missing());
      measures["messages_dropped"] += static_cast<double>(flight.dropped);
    }
    measures["mapped_share"] = std::min(1.0, measures["mapped_share"] / lines);
    return measures;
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
  const hal::Clock& clock_ = hal::monotonic_clock();
  config::Mission mission_;
  /// Holds the outbox and the station's files. It lies inside the output folder, so that the
  /// finished map need not be copied.
  ScratchFolder work_;
  std::string warnings_;
  std::unique_ptr<hal::StationLink> link_;
  Station station_;
  std::unique_ptr<sim::Radio> radio_;
  std::unique_ptr<sim::Camera> camera_;
  SimulatedVehicle vehicle_;
  nanoseconds start_ = clock_.now();
};

}  // namespace

SimulationResult simulate(const SimulationOptions& options, const std::stop_token& stop) {
  return Simulation(options).run(stop);
}

}  // namespace swathe::ground
