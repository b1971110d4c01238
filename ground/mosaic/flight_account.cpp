#include "ground/mosaic/flight_account.hpp"

#include "kernels/core/require.hpp"

namespace swathe::ground {

using kernels::join_text;

void FlightAccount::add(LineFate fate) {
  ++counts[static_cast<std::size_t>(fate)];
  if (!runs.empty() && runs.back().fate == fate &&
      runs.back().first_line + runs.back().lines == lines) {
    ++runs.back().lines;
  } else if (runs.size() < kMostRuns) {
    runs.push_back({lines, 1, fate});
  }
  ++lines;
}

std::size_t count_lines(const std::vector<FlightAccount>& flights, LineFate fate) {
  std::size_t lines = 0;
  for (const FlightAccount& flight : flights) lines += flight.count(fate);
  return lines;
}

std::string describe_lines(const std::vector<FlightAccount>& flights) {
  std::string text;
  for (const auto& [fate, key, words] : kFateNames) {
    if (const std::size_t lines = count_lines(flights, fate); lines > 0)
      text += join_text(text.empty() ? "" : ", ", lines, " ", words);
  }
  return text;
}

std::vector<std::string> warnings_about(const FlightAccount& flight) {
  std::vector<std::string> warnings;
  std::string unplaced;
  for (const auto& [fate, key, words] : kFateNames) {
    if (fate >= LineFate::no_pose && flight.count(fate) > 0)
      unplaced += join_text(unplaced.empty() ? "" : ", ", flight.count(fate), " ", words);
  }
  if (!unplaced.empty()) warnings.push_back("some lines cannot be placed: " + unplaced);
  if (flight.pixels_off_terrain > 0) {
    warnings.push_back(
        join_text(flight.pixels_off_terrain,
                  " pixels are left out, since the terrain model has no height there"));
  }
  if (2 * flight.count(LineFate::turn) > flight.lines - flight.count(LineFate::paused))
    warnings.emplace_back("most of its lines count as turns; --max-roll-deg sets another rule");
  return warnings;
}

}  // namespace swathe::ground
