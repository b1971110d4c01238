#include "ground/simulation/simulated_survey.hpp"

#include <algorithm>
#include <optional>

#include "ground/simulation/joined_map.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

sim::Survey plan_over(const sim::SurveyOptions& options, const hal::ReplayOptions& cube) {
  const hal::CubeHeader field = hal::CubeReader(cube.cube, cube.crop).header();
  return {options, field.lines, field.format.samples};
}

}  // namespace

SimulatedSurvey::SimulatedSurvey(const sim::SurveyOptions& options, const hal::ReplayOptions& cube,
                                 const sim::ScenarioClock& clock)
    : plan_(plan_over(options, cube)),
      camera_(std::make_shared<sim::SurveyCamera>(cube, plan_, clock)) {}

std::vector<std::string> SimulatedSurvey::mounting() const {
  return {"camera.field_of_view_deg=" + hal::format_number(plan_.field_of_view_deg()),
          "camera.first_sample_side=left",
          "camera.boresight_deg=[0, 0, 0]",
          "pose.altitude=home",
          "pose.terrain_m=0",
          "pose.delay_s=0",
          "pose.gimbal=none"};
}

void SimulatedSurvey::keep(const std::vector<ReceivedFlight>& flights,
                           const std::filesystem::path& folder) const {
  keep_flights(flights, folder);
  hal::write_file(folder / "field.geojson", plan_.boundary_geojson());
}

void SimulatedSurvey::measure(const std::filesystem::path& map, sim::Findings& findings) const {
  std::optional<hal::InputFile> file;
  if (!map.empty()) file.emplace(map);
  std::vector<std::uint16_t> labels(plan_.swath_samples());
  const std::span<std::byte> bytes = as_writable_bytes(std::span(labels));
  const auto is_mapped = [&](std::size_t line) {
    if (!file || line >= file->size_bytes() / bytes.size()) return false;
    file->read(line * bytes.size(), bytes);
    return std::ranges::max(labels) != 0;
  };
  const std::vector<sim::Survey::Phase> phases = camera_->phases();
  const auto share_of = [&](sim::Survey::Phase phase) {
    double mapped = 0;
    for (std::size_t line = 0; line < phases.size(); ++line)
      mapped += phases[line] == phase && is_mapped(line) ? 1 : 0;
    return mapped / std::max(static_cast<double>(std::ranges::count(phases, phase)), 1.0);
  };
  findings.measures["mapped_share"] = share_of(sim::Survey::Phase::strip);
  findings.measures["turn_share"] = share_of(sim::Survey::Phase::turn);
}

}  // namespace swathe::ground
