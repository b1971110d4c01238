#include "tests/programs/survey_tiles.hpp"

#include <algorithm>

#include <httplib.h>

#include "hal/pose/line_of_sight.hpp"

namespace swathe::test {

firmware::Manifest survey_manifest(std::size_t samples) {
  return {.samples = samples,
          .bands = 30,
          .tile_lines = 20,
          .legend = {{"Wheat", {200, 180, 0}}, {"Woods", {0, 90, 0}}},
          .tiers = {"full", "thrifty"},
          .geometry = {.field_of_view_deg = 2 * std::atan(0.5) / hal::kRadians}};
}

firmware::ClassTile with_poses(firmware::ClassTile tile, const PoseOfLine& pose_of) {
  for (std::uint32_t line = 0; line < tile.lines; ++line)
    tile.fixes.push_back({line, {}, pose_of(tile.first_line + line)});
  return tile;
}

hal::Point in_field(double east_m, double north_m) {
  const auto [north_m_deg, east_m_deg] = hal::metres_per_degree(47);
  return {11 + east_m / east_m_deg, 47 + north_m / north_m_deg};
}

PoseOfLine northwards(double east_m) {
  return [east_m](std::uint64_t line) {
    const hal::Point at = in_field(east_m, double(line));
    return hal::Pose{at.y, at.x, 40};
  };
}

std::string fetch(const Desk& desk, std::uint64_t flight, const std::string& route) {
  const std::string path = "/flights/" + firmware::flight_name(flight) + "/" + route;
  httplib::Client client("127.0.0.1", desk.port());
  client.set_read_timeout(180);
  const httplib::Result reply = client.Get(path.c_str());
  if (!reply || reply->status != 200)
    throw std::runtime_error(path + ": " + (reply ? reply->body : "no reply"));
  return reply->body;
}

nlohmann::json fetch_json(const Desk& desk, std::uint64_t flight, const std::string& route) {
  return nlohmann::json::parse(fetch(desk, flight, route));
}

void wait_for_records(const Desk& desk, std::uint64_t flight, std::size_t count) {
  wait_until([&] {
    try {
      return std::size_t(std::ranges::count(fetch(desk, flight, "log?from=0"), '\n')) >= count;
    } catch (const std::runtime_error&) {
      return false;
    }
  });
}

bool has_gdal() {
  return std::filesystem::exists(hal::sibling_program("../lib/swathe/swathe-gdal"));
}

}  // namespace swathe::test
