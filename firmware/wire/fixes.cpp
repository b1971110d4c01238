#include "firmware/wire/fixes.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "hal/pose/pose_history.hpp"

namespace swathe::firmware {
namespace {

using Fix = ClassTile::Fix;

constexpr double kToleranceDeg = 3e-8;
constexpr double kToleranceM = 4e-3;
constexpr double kToleranceRad = 4e-5;
constexpr std::chrono::milliseconds kToleranceTime{1};
/// Keeps the search linear in the tile's length.
constexpr std::size_t kLongestPosedRun = 64;

Fix between(const Fix& from, const Fix& to, std::uint32_t line) {
  const double share = double(line - from.line) / double(to.line - from.line);
  const auto us = [](const Fix& fix) { return double(fix.time.time_since_epoch().count()); };
  Fix fix{line, UnixTime(UnixTime::duration(std::llround(std::lerp(us(from), us(to), share))))};
  if (from.pose && to.pose) fix.pose = interpolate(*from.pose, *to.pose, share);
  return fix;
}

bool stands_for(const Fix& guess, const Fix& fix) {
  if (!guess.pose || !fix.pose) return !guess.pose && !fix.pose;
  const hal::Pose& a = *guess.pose;
  const hal::Pose& b = *fix.pose;
  const auto turn = [](double angle) {
    return std::abs(std::remainder(angle, 2 * std::numbers::pi));
  };
  // A float holds an orbit's altitude only to some centimetres.
  const double tolerance_m = std::max(kToleranceM, 2e-7 * std::abs(b.altitude_m));
  return a.stale == b.stale && std::chrono::abs(guess.time - fix.time) <= kToleranceTime &&
         std::abs(a.latitude_deg - b.latitude_deg) <= kToleranceDeg &&
         std::abs(std::remainder(a.longitude_deg - b.longitude_deg, 360)) <= kToleranceDeg &&
         std::abs(a.altitude_m - b.altitude_m) <= tolerance_m &&
         std::max({turn(a.roll_rad - b.roll_rad), turn(a.pitch_rad - b.pitch_rad),
                   turn(a.yaw_rad - b.yaw_rad)}) <= kToleranceRad;
}

/// Whether the ends of `run` are enough, given that they were before its last fix was added.
bool ends_suffice(std::span<const Fix> run) {
  if (!run.front().pose || !run.back().pose) return !run[run.size() - 2].pose;
  return run.size() <= kLongestPosedRun &&
         std::ranges::all_of(run.subspan(1, run.size() - 2), [&](const Fix& fix) {
           return stands_for(between(run.front(), run.back(), fix.line), fix);
         });
}

}  // namespace

std::vector<Fix> thin_fixes(std::span<const Fix> fixes) {
  std::vector<Fix> kept;
  for (std::size_t first = 0; first < fixes.size();) {
    kept.push_back(fixes[first]);
    std::size_t last = first + 1;
    while (last + 1 < fixes.size() && ends_suffice(fixes.subspan(first, last + 2 - first))) ++last;
    first = last;
  }
  return kept;
}

std::vector<Fix> fix_each_line(const ClassTile& tile) {
  std::vector<Fix> all;
  for (const Fix& fix : tile.fixes) {
    if (!all.empty()) {
      const Fix from = all.back();
      if (fix.line <= from.line) continue;
      for (std::uint32_t line = from.line + 1; line < fix.line; ++line) {
        all.push_back(between(from, fix, line));
      }
    }
    all.push_back(fix);
  }
  std::vector<bool> lost(tile.lines);
  for (const std::uint32_t line : tile.lost_lines) lost[line] = true;
  std::erase_if(all, [&](const Fix& fix) { return lost[fix.line]; });
  return all;
}

}  // namespace swathe::firmware
