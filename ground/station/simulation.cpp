#include "ground/station/simulation.hpp"

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "firmware/wire/limits.hpp"
#include "ground/station/station.hpp"
#include "hal/link/zeromq_link.hpp"
#include "hal/process/child_process.hpp"
#include "hal/storage/file.hpp"
#include "hal/storage/text.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;

/// How soon the child's exit is noticed. Packets wake the station at once.
constexpr std::chrono::milliseconds kChildInterval{20};
constexpr std::size_t kMostLogBytes = std::size_t{1} << 20U;
constexpr int kBadInput = 2;

/// Holds the outbox and the station's files for one run. It lies inside the output folder, so that
/// the finished map need not be copied.
class WorkFolder {
 public:
  explicit WorkFolder(const fs::path& parent) {
    std::string name = fs::absolute(parent) / ".sim-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
      hal::refuse_file(parent, std::string("cannot be written: ") + std::strerror(errno));
    }
    path_ = name;
  }
  ~WorkFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;

  fs::path operator/(const char* name) const { return path_ / name; }

 private:
  fs::path path_;
};

std::vector<std::string> vehicle_command(const SimulationOptions& options, const WorkFolder& work,
                                         const std::string& endpoint) {
  fs::path mission = options.mission;
  if (mission.empty()) {
    mission = work / "mission.yaml";
    hal::write_file(mission, "");
  }
  std::vector<std::string> overrides = options.overrides;
  overrides.insert(overrides.end(), {"link.endpoint=" + endpoint, "link.drain_timeout_s=unlimited",
                                     "storage.dir=" + (work / "vehicle").string()});
  std::vector<std::string> command{hal::sibling_program("swathed"), "--json", "--quiet"};
  for (const std::string& assignment : overrides)
    command.insert(command.end(), {"--set", assignment});
  command.insert(command.end(), {"--", mission});
  return command;
}

int serve_until_exit(Station& station, hal::StationLink& link, hal::ChildProcess& vehicle,
                     const SimulationOptions& options, const std::stop_token& stop) {
  bool signalled = false;
  for (;;) {
    if (const std::optional<int> status = vehicle.poll()) return *status;
    if (stop.stop_requested() && !std::exchange(signalled, true)) vehicle.signal(SIGTERM);
    link.wait(kChildInterval);
    station.receive();
    if (const auto flight = station.latest_flight(); flight && flight->expected_lines > 0) {
      options.on_progress(double(flight->lines) / double(flight->expected_lines));
    }
  }
}

[[noreturn]] void pass_on_failure(int status, std::string_view log) {
  constexpr std::string_view kPrefix = "swathed: ";
  const std::string_view last_line = hal::split(hal::trimmed(log), "\n").back();
  if (status == kBadInput && last_line.starts_with(kPrefix)) {
    throw std::invalid_argument(std::string(last_line.substr(kPrefix.size())));
  }
  throw std::runtime_error("swathed ended with status " + std::to_string(status) +
                           (last_line.empty() ? "" : ": ") + std::string(last_line));
}

}  // namespace

SimulationResult simulate(const SimulationOptions& options, const std::stop_token& stop) {
  const WorkFolder work(options.folder);
  const auto link = hal::listen_zeromq({"tcp://127.0.0.1:*", firmware::kMostPacketBytes});
  // Over loopback a refusal is a fault, and the vehicle would repeat its packet for ever.
  const auto fail = [](std::string_view cause) {
    throw std::runtime_error("the station " + std::string(cause));
  };
  Station station({work / "station", fail}, *link, hal::monotonic_clock());
  hal::ChildProcess vehicle(vehicle_command(options, work, link->endpoint()), work / "outcome",
                            work / "log");
  const int status = serve_until_exit(station, *link, vehicle, options, stop);

  const std::optional<FlightRecord> flight = station.latest_flight();
  if (stop.stop_requested() && (!flight || flight->lines == 0)) {
    throw std::runtime_error("stopped before the first tile was finished");
  }
  std::string log = hal::InputFile(work / "log").beginning(kMostLogBytes);
  if (status != 0) pass_on_failure(status, log);
  if (!flight || flight->lines == 0) throw std::runtime_error("swathed ended without a map");
  station.publish();
  station.map_of(flight->id).show_in(options.folder);
  return {hal::InputFile(work / "outcome").contents(kMostLogBytes), std::move(log),
          station.counts().last_arrival.value()};
}

}  // namespace swathe::ground
