#include "ground/profile/verdict.hpp"

#include <thread>

#include <nlohmann/json.hpp>

#include "ground/formats/converter.hpp"
#include "hal/formats/samples.hpp"
#include "hal/process/child_process.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

using kernels::join_text;
using Overrides = std::vector<std::string>;

constexpr std::size_t kMostCheckBytes = std::size_t{1} << 20U;

Overrides sensor_overrides(const Workload& workload, const config::Mission& mission,
                           const ScratchFolder& scratch) {
  if (flies_replay(mission)) {
    return {"sensor.replay=" + absolute(mission.sensor.cube).string(),
            "sensor.crop=" + (mission.sensor.crop ? to_string(*mission.sensor.crop) : "")};
  }
  hal::OutputFile lines(scratch / "lines");
  lines.write(workload.bytes);
  lines.commit();
  const hal::LineFormat& format = workload.format.line;
  return {"sensor.stream=" + absolute(lines.path()).string(),
          "sensor.genicam=",
          "sensor.replay=",
          "sensor.crop=",
          join_text("camera.samples=", format.samples),
          join_text("camera.bands=", format.bands),
          join_text("camera.pixel_format=", to_string(format.type)),
          format.orientation == hal::Orientation::band_rows ? "camera.orientation=band-rows"
                                                            : "camera.orientation=pixel-rows"};
}

std::vector<std::string> check_command(const Workload& workload, const config::Mission& mission,
                                       const MissionArguments& arguments, kernels::Backend backend,
                                       const ScratchFolder& scratch) {
  std::filesystem::path file = arguments.file();
  if (file.empty()) hal::write_file(file = scratch / "mission.yaml", "");
  std::filesystem::path model = mission.model;
  if (model.empty()) pipeline::save_model(workload.model, model = scratch / "model");
  // A check sends nothing. The mode decides the packets' size.
  const hal::LinkMode mode = hal::mode_for(mission.link.mode, mission.link.endpoint);
  const Overrides on_the_desk{
      "model=" + absolute(model).string(),
      join_text("compute.backend=", to_string(backend)),
      "pose.mavlink=",
      join_text("link.mode=", to_string(mode)),
      "link.endpoint=" + (mode == hal::LinkMode::ccsds ? "udp://127.0.0.1:9"
                                                       : "ipc://" + (scratch / "radio").string()),
      "link.secret_key=",
      "link.station_key="};

  std::vector<std::string> command{hal::sibling_program("swathed"), "--check", "--json", "--quiet"};
  for (const Overrides& overrides :
       {arguments.overrides(), sensor_overrides(workload, mission, scratch), on_the_desk}) {
    for (const std::string& assignment : overrides)
      command.insert(command.end(), {"--set", assignment});
  }
  command.insert(command.end(), {"--", file});
  return command;
}

/// Whether the finding is about the mission, and not about what stood in for a part of it.
bool is_about_mission(const Verdict::Finding& finding, const Workload& workload,
                      const config::Mission& mission, bool has_file) {
  if (finding.part == "disk" && !has_file) return false;
  if (flies_replay(mission)) return true;
  if (finding.part == "exposure" || finding.reason == "no_data")
    return !mission.sensor.cube.empty();
  // Only the camera itself could tell its rate.
  return workload.line_rate_hz > 0 ||
         (finding.reason != "too_slow" && finding.reason != "too_short");
}

}  // namespace

Verdict check_workload(const Workload& workload, const config::Mission& mission,
                       const MissionArguments& arguments, kernels::Backend backend) try {
  const ScratchFolder scratch;
  hal::ChildProcess swathed(check_command(workload, mission, arguments, backend, scratch),
                            scratch / "report", scratch / "log");
  while (!swathed.poll()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  const auto report = nlohmann::json::parse(
      hal::InputFile(scratch / "report").beginning(kMostCheckBytes), nullptr, false);
  if (!report.is_object()) {
    const std::string log = hal::InputFile(scratch / "log").beginning(kMostCheckBytes);
    return {.objection = log.empty() ? join_text("swathed ended with status ", *swathed.poll())
                                     : std::string(hal::split(hal::trimmed(log), "\n").back())};
  }

  Verdict verdict{.go = true};
  if (report.at("tier").is_string()) verdict.tier = report.at("tier").get<std::string>();
  for (const nlohmann::json& found : report.at("findings")) {
    const Verdict::Finding finding{found.at("severity"), found.at("part"), found.at("reason"),
                                   found.at("text")};
    if (!is_about_mission(finding, workload, mission, !arguments.file().empty())) continue;
    verdict.findings.push_back(finding);
    if (finding.severity != "no-go") continue;
    verdict.go = false;
    verdict.objection.append(verdict.objection.empty() ? "" : "; also, ").append(finding.text);
  }
  return verdict;
} catch (const std::exception& failure) {
  // The measurements are still worth having.
  return {.objection = failure.what()};
}

}  // namespace swathe::ground
