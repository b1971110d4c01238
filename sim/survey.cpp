#include "sim/survey.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "hal/pose/line_of_sight.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::sim {
namespace {

using std::numbers::pi;

/// Long enough for a heartbeat to say that it is not armed, and for the camera to be found.
constexpr double kParkedS = 1.5;
constexpr double kVerticalS = 1;
/// Straight flight before and after each strip.
constexpr double kApproachS = 0.4;
constexpr double kLeastTurnS = 2;
constexpr double kBankRad = 25 * hal::kRadians;
constexpr double kRockingRad = 0.5 * hal::kRadians;

}  // namespace

void read_survey(config::Settings& settings, SurveyOptions& survey, const std::string& file) {
  constexpr std::size_t kMostStrips = 1000;
  settings.choice("survey.autopilot", survey.autopilot);
  settings.count("survey.strips", survey.strips, 1, kMostStrips);
  settings.count("survey.first_strip", survey.first_strip, 1, survey.strips);
  survey.last_strip = survey.strips;
  settings.count("survey.last_strip", survey.last_strip, survey.first_strip, survey.strips);
  settings.number("survey.overlap", survey.overlap, 0, 0.9);
  settings.number("survey.pixel_m", survey.pixel_m, 0.01, 100);
  settings.number("survey.altitude_m", survey.altitude_m, 1, 1e4);
  settings.number("survey.speed_m_s", survey.speed_m_s, 0.1, 1000);
  settings.number("survey.trigger_distance_m", survey.trigger_distance_m, 0.1, 1e4);
  settings.number("survey.latitude_deg", survey.latitude_deg, -80, 80);
  settings.number("survey.longitude_deg", survey.longitude_deg, -179, 179);
  kernels::require(survey.is_flown() || survey == SurveyOptions{}, file,
                   ": a survey needs survey.autopilot, which is px4 or ardupilot");
}

Survey::Survey(const SurveyOptions& options, std::size_t field_lines, std::size_t field_samples)
    : options_(options),
      length_m_(static_cast<double>(field_lines) * options.pixel_m),
      width_m_(static_cast<double>(field_samples) * options.pixel_m) {
  const double spacing_m = width_m_ / static_cast<double>(options.strips);
  swath_samples_ =
      static_cast<std::size_t>(std::ceil(spacing_m / options.pixel_m / (1 - options.overlap)));
  kernels::require(field_of_view_deg() <= 100, "a strip would be ", swath_samples_,
                   " pixels wide, which takes a field of view of over 100 degrees; raise "
                   "survey.strips or survey.altitude_m");
  const double height_m = options.altitude_m;
  const double approach_m = kApproachS * options.speed_m_s;
  const auto east_of = [&](std::size_t strip) {
    return (static_cast<double>(strip) - 0.5) * spacing_m;
  };
  add_leg(Phase::parked, kParkedS, {-length_m_ - approach_m, east_of(options.first_strip), 0},
          false);
  bool south = false;
  for (std::size_t strip = options.first_strip; strip <= options.last_strip; ++strip) {
    south = (strip - options.first_strip) % 2 == 1;
    const double entry_m = south ? 0 : -length_m_;
    const double exit_m = south ? -length_m_ : 0;
    const double ahead_m = south ? -approach_m : approach_m;
    const double east_m = east_of(strip);
    const std::array start{entry_m - ahead_m, east_m, height_m};
    if (strip == options.first_strip) {
      add_leg(Phase::vertical, kVerticalS, start, south);
    } else {
      add_leg(Phase::turn, std::max(pi * spacing_m / 2 / options.speed_m_s, kLeastTurnS), start,
              !south);
    }
    add_leg(Phase::approach, kApproachS, {entry_m, east_m, height_m}, south);
    add_leg(Phase::strip, length_m_ / options.speed_m_s, {exit_m, east_m, height_m}, south);
    add_leg(Phase::approach, kApproachS, {exit_m + ahead_m, east_m, height_m}, south);
  }
  const std::array landing{legs_.back().to[0], legs_.back().to[1], 0.0};
  add_leg(Phase::vertical, kVerticalS, landing, south);
  add_leg(Phase::parked, kParkedS, landing, south);
}

void Survey::add_leg(Phase phase, double seconds, std::array<double, 3> to, bool heads_south) {
  legs_.push_back(
      {phase, duration_s_, seconds, legs_.empty() ? to : legs_.back().to, to, heads_south});
  duration_s_ += seconds;
}

double Survey::field_of_view_deg() const {
  const double half_swath_m = static_cast<double>(swath_samples_) * options_.pixel_m / 2;
  return 2 * std::atan(half_swath_m / options_.altitude_m) / hal::kRadians;
}

Survey::State Survey::at(double time_s) const {
  const Leg& leg = *(std::ranges::upper_bound(legs_, std::max(time_s, 0.0), {}, &Leg::start_s) - 1);
  const double share = std::clamp((time_s - leg.start_s) / leg.seconds, 0.0, 1.0);
  const auto between = [&](std::size_t axis) {
    return std::lerp(leg.from[axis], leg.to[axis], share);
  };
  State state{leg.phase, {}, between(0), between(1), share * leg.seconds * options_.speed_m_s};
  double yaw_rad = leg.heads_south ? pi : 0;
  double roll_rad = leg.phase == Phase::parked ? 0 : kRockingRad * std::sin(2 * time_s);
  if (leg.phase == Phase::turn) {
    const double radius_m = (leg.to[1] - leg.from[1]) / 2;
    const double rightwards = leg.heads_south ? -1 : 1;
    state.north_m += rightwards * radius_m * std::sin(pi * share);
    state.east_m = leg.from[1] + radius_m * (1 - std::cos(pi * share));
    yaw_rad += rightwards * pi * share;
    roll_rad += rightwards * kBankRad * std::sin(pi * share);
  }
  const auto [latitude_deg, longitude_deg] = degrees_of(state.north_m, state.east_m);
  state.pose = {latitude_deg,
                longitude_deg,
                static_cast<float>(between(2)),
                static_cast<float>(roll_rad),
                0,
                static_cast<float>(yaw_rad)};
  return state;
}

std::array<double, 2> Survey::degrees_of(double north_m, double east_m) const {
  const std::array<double, 2> metres = hal::metres_per_degree(options_.latitude_deg);
  return {options_.latitude_deg + north_m / metres[0], options_.longitude_deg + east_m / metres[1]};
}

std::string Survey::boundary_geojson() const {
  std::string corners;
  for (const auto& [north_m, east_m] :
       {std::pair(0.0, 0.0), {-length_m_, 0}, {-length_m_, width_m_}, {0, width_m_}, {0, 0}}) {
    const auto [latitude_deg, longitude_deg] = degrees_of(north_m, east_m);
    corners += kernels::join_text(corners.empty() ? "[" : ", [", hal::format_number(longitude_deg),
                                  ", ", hal::format_number(latitude_deg), "]");
  }
  return R"({"type": "FeatureCollection", "features": [{"type": "Feature", )"
         R"("properties": {"name": "field"}, "geometry": {"type": "Polygon", "coordinates": [[)" +
         corners + "]]}}]}\n";
}

}  // namespace swathe::sim
