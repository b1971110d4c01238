#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "ground/geo/line_fate.hpp"

namespace swathe::ground {

struct FateName {
  LineFate fate;
  const char* key;    ///< In JSON.
  const char* words;  ///< After a number of lines.
};

inline constexpr auto kFateNames = std::to_array<FateName>({
    {LineFate::used, "used", "used"},
    {LineFate::turn, "turn", "in a turn"},
    {LineFate::outside_boundary, "outside_boundary", "outside the boundary"},
    {LineFate::paused, "paused", "paused"},
    {LineFate::lost, "lost", "lost"},
    {LineFate::no_data, "no_data", "without data"},
    {LineFate::no_pose, "no_pose", "without a pose"},
    {LineFate::stale_pose, "stale_pose", "with a stale pose"},
    {LineFate::pose_jump, "pose_jump", "with a pose that jumps"},
    {LineFate::near_horizon, "near_horizon", "looking near the horizon"},
    {LineFate::below_ground, "below_ground", "taken from below the ground"},
    {LineFate::off_terrain, "off_terrain", "off the terrain model"},
});

/// What became of each line of one flight.
struct FlightAccount {
  static constexpr std::size_t kMostRuns = 2000;

  struct Run {
    std::size_t first_line = 0;
    std::size_t lines = 0;
    LineFate fate = LineFate::used;
  };

  std::string name;
  std::size_t lines = 0;
  std::array<std::size_t, kFateNames.size()> counts = {};
  std::vector<Run> runs = {};  ///< The first ones, in order.
  /// Pixels of the used lines that were left out.
  std::size_t pixels_off_terrain = 0;
  std::size_t pixels_over_hidden_ground = 0;
  std::optional<double> pose_shift_m = {};  ///< How far a pose log usually moved the vehicle.

  /// For the next line.
  void add(LineFate fate);
  std::size_t count(LineFate fate) const { return counts[static_cast<std::size_t>(fate)]; }
};

/// As "12 used, 3 in a turn". Reasons that no line has are left out.
std::string describe_lines(const std::vector<FlightAccount>& flights);
std::size_t count_lines(const std::vector<FlightAccount>& flights, LineFate fate);

/// What a user should know about the lines that were not left out on purpose.
std::vector<std::string> warnings_about(const FlightAccount& flight);

}  // namespace swathe::ground
