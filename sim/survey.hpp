#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.hpp"
#include "hal/line/line_info.hpp"
#include "hal/text/enum_setting.hpp"

namespace swathe::sim {

/// Whose camera commands the stand-in autopilot imitates.
enum class Manner { none, px4, ardupilot };

constexpr std::array<std::string_view, 3> setting_names(Manner /*any*/) {
  return {"none", "px4", "ardupilot"};
}

/// Where the stand-in autopilot flies, unless a survey says otherwise.
inline constexpr double kHomeLatitudeDeg = 40.47;
inline constexpr double kHomeLongitudeDeg = -86.99;

struct SurveyOptions {
  hal::EnumSetting<Manner> autopilot = Manner::none;  ///< With none, there is no survey.
  std::size_t strips = 3;                             ///< That cover the whole field.
  std::size_t first_strip = 1;
  std::size_t last_strip = 3;
  double overlap = 0.3;  ///< Of a strip's width, with the next.
  double pixel_m = 1;
  double altitude_m = 100;
  double speed_m_s = 25;
  double trigger_distance_m = 20;
  double latitude_deg = kHomeLatitudeDeg;  ///< Of the field's north-west corner.
  double longitude_deg = kHomeLongitudeDeg;

  Manner manner() const { return autopilot.value("survey.autopilot"); }
  bool is_flown() const { return manner() != Manner::none; }
  /// A line for each pixel of the way.
  double line_rate_hz() const { return speed_m_s / pixel_m; }
  bool operator==(const SurveyOptions&) const = default;
};

/// Declares the keys of the section `survey`. `file` is for messages.
void read_survey(config::Settings& settings, SurveyOptions& survey, const std::string& file);

/// A lawn-mower flight over a field of pixels that lies north up. The vehicle arms, climbs, flies
/// its strips from west to east with a banked turn between them, lands and disarms.
class Survey {
 public:
  enum class Phase { parked, vertical, approach, strip, turn };

  struct State {
    Phase phase = Phase::parked;
    hal::Pose pose = {};
    double north_m = 0;  ///< From the field's north-west corner.
    double east_m = 0;
    double along_m = 0;  ///< Since this phase began.
  };

  Survey(const SurveyOptions& options, std::size_t field_lines, std::size_t field_samples);

  const SurveyOptions& options() const { return options_; }
  std::size_t swath_samples() const { return swath_samples_; }
  double field_of_view_deg() const;
  double duration_s() const { return duration_s_; }
  State at(double time_s) const;

  /// The field's outline.
  std::string boundary_geojson() const;

 private:
  struct Leg {
    Phase phase = Phase::parked;
    double start_s = 0;
    double seconds = 0;
    std::array<double, 3> from = {};  ///< North, east and up, in metres.
    std::array<double, 3> to = {};
    bool heads_south = false;  ///< As it begins.
  };

  void add_leg(Phase phase, double seconds, std::array<double, 3> to, bool heads_south);
  /// Latitude and longitude.
  std::array<double, 2> degrees_of(double north_m, double east_m) const;

  SurveyOptions options_;
  double length_m_;
  double width_m_;
  std::size_t swath_samples_;
  std::vector<Leg> legs_;
  double duration_s_ = 0;
};

}  // namespace swathe::sim
