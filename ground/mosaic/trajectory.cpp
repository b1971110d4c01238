#include "ground/mosaic/trajectory.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "ground/cli/report.hpp"
#include "ground/geo/flight_path.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/pose/log_survey.hpp"
#include "hal/pose/pose_log.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using hal::pose_log::kDayS;

/// A PoseLog counts in lines, so times are given to it as those of a camera this fast.
constexpr double kTicksPerS = 1e5;
/// A flight's own positions are usually better than this.
constexpr double kSuspectShiftM = 5;
constexpr double kMostShiftM = 50;

template <class Visit>
void for_each_point(const hal::TrackReader& track, const Visit& visit) {
  constexpr std::size_t kLinesARead = 1024;
  for (std::size_t first = 0; first < track.lines(); first += kLinesARead) {
    std::size_t line = first;
    for (const hal::TrackPoint& point :
         track.read(first, std::min(kLinesARead, track.lines() - first)))
      visit(line++, point);
  }
}

/// When a track's lines were taken, in seconds since 1970.
struct TrackTimes {
  double earliest_s = INFINITY;
  double latest_s = -INFINITY;
  double line_zero_s = 0;  ///< Reckoned back from the first line that is there.

  explicit TrackTimes(const hal::TrackReader& track) {
    std::optional<std::pair<double, double>> first;
    for_each_point(track, [&](std::size_t line, const hal::TrackPoint& point) {
      if (!point.valid) return;
      earliest_s = std::min(earliest_s, point.unix_time_s);
      latest_s = std::max(latest_s, point.unix_time_s);
      if (!first) first = {double(line), point.unix_time_s};
      const auto [first_line, first_s] = *first;
      line_zero_s = first_s - first_line * (point.unix_time_s - first_s) /
                                  std::max(double(line) - first_line, 1.0);
    });
  }
};

double digits_of(double seconds_of_day) {
  const double minutes = std::floor(seconds_of_day / 60);
  return std::floor(minutes / 60) * 1e4 + std::fmod(minutes, 60) * 100 + seconds_of_day -
         60 * minutes;
}

/// What the usual clocks read at a time: UTC and GPS time, each since its epoch, in the week and in
/// the day.
std::vector<double> clock_readings(double unix_s, bool as_digits) {
  constexpr double kGpsEpochS = 315964800;  // A Sunday, on which weeks begin.
  constexpr double kLeapS = 18;             // Since 2017.
  std::vector<double> readings;
  for (const double ahead_s : {0.0, kLeapS}) {
    const double since_1980_s = unix_s + ahead_s - kGpsEpochS;
    const double of_day_s = std::fmod(unix_s + ahead_s, kDayS);
    readings.push_back(as_digits ? digits_of(of_day_s) : of_day_s);
    if (!as_digits)
      readings.insert(readings.end(),
                      {unix_s + ahead_s, since_1980_s, std::fmod(since_1980_s, 7 * kDayS)});
  }
  return readings;
}

/// A log, laid against the lines of a track.
class AlignedLog {
 public:
  /// By the lines' numbers. The rate is 0 for a log that has those.
  AlignedLog(const hal::PoseOptions& options, double line_rate_hz, std::size_t lines)
      : log_(options, line_rate_hz, 0, lines) {}
  /// By their times. `options.first_line_s` is what the log's clock read at `zero_s`.
  AlignedLog(const hal::PoseOptions& options, double zero_s, const TrackTimes& times)
      : zero_s_(zero_s), log_(options, kTicksPerS, 0, ticks_at(times.latest_s) + 1) {}

  const std::vector<std::string>& warnings() const { return log_.warnings(); }

  std::optional<hal::Pose> pose_of(std::size_t line, const hal::TrackPoint& point) const {
    if (zero_s_ && !point.valid) return std::nullopt;
    return log_.pose_of({.sequence = zero_s_ ? ticks_at(point.unix_time_s) : line});
  }

 private:
  std::uint64_t ticks_at(double unix_s) const {
    return std::llround(std::max(0.0, unix_s - zero_s_.value()) * kTicksPerS);
  }

  std::optional<double> zero_s_;
  hal::PoseLog log_;
};

struct Fit {
  bool covers_a_line = false;
  std::optional<PoseShift> shift = {};
};

Fit fit_of(const AlignedLog& log, const hal::TrackReader& track) {
  constexpr std::size_t kProbes = 1024;
  Fit fit;
  std::vector<double> distances_m;
  std::vector<double> rises_m;
  for (std::size_t line = 0; line < track.lines(); line += track.lines() / kProbes + 1) {
    const hal::TrackPoint point = track.at(line);
    const std::optional<hal::Pose> pose = log.pose_of(line, point);
    if (!pose || pose->stale) continue;
    fit.covers_a_line = true;
    if (!point.pose || point.pose->stale) continue;
    distances_m.push_back(distance_m(*point.pose, *pose));
    rises_m.push_back(pose->altitude_m - point.pose->altitude_m);
  }
  if (!distances_m.empty()) fit.shift = {quantile(distances_m, 0.5), quantile(rises_m, 0.5)};
  return fit;
}

AlignedLog best_aligned(hal::PoseOptions options, bool has_clock_digits,
                        const hal::TrackReader& track, const fs::path& name) {
  const TrackTimes times(track);
  std::optional<AlignedLog> best;
  double least_m = kMostShiftM;
  for (const double reading : clock_readings(times.earliest_s, has_clock_digits)) {
    options.first_line_s = reading;
    AlignedLog log(options, times.earliest_s, times);
    const Fit fit = fit_of(log, track);
    if (!fit.shift || fit.shift->distance_m >= least_m) continue;
    least_m = fit.shift->distance_m;
    best = std::move(log);
  }
  if (best) return std::move(*best);
  hal::refuse_file(options.log, "does not follow the poses of " + name.string() +
                                    " in UTC or in GPS time. If it is of that flight, give "
                                    "--first-line-s, and for a replay --line-rate-hz");
}

AlignedLog aligned(const Trajectory& trajectory, const hal::TrackReader& track,
                   const fs::path& name) {
  using hal::pose_log::Part;
  const hal::PoseOptions& options = trajectory.log;
  const hal::pose_log::Survey survey = hal::pose_log::survey_log(
      options.log, options.attitude_log.empty() ? Part::poses : Part::positions, options);
  if (survey.clock == hal::pose_log::kLine || trajectory.line_rate_hz)
    return {options, trajectory.line_rate_hz.value_or(0), track.lines()};
  if (!options.first_line_s) return best_aligned(options, survey.has_clock_digits, track, name);
  const TrackTimes times(track);
  return {options, times.line_zero_s, times};
}

}  // namespace

std::optional<PoseShift> replace_poses(const fs::path& track, const Trajectory& trajectory,
                                       const fs::path& output, const hal::Warn& warn) {
  const hal::TrackReader flown(track);
  const fs::path name = track.parent_path();
  const AlignedLog log = aligned(trajectory, flown, name);
  for (const std::string& warning : log.warnings()) warn(warning);
  const Fit fit = fit_of(log, flown);
  if (!fit.covers_a_line) {
    hal::refuse_file(trajectory.log.log, "has rows for none of the lines of " + name.string() +
                                             "; check --first-line-s");
  }
  if (fit.shift && fit.shift->distance_m > kSuspectShiftM) {
    warn(kernels::join_text(trajectory.log.log.string(), ": it moves the poses of ", name.string(),
                            " by ", fixed(fit.shift->distance_m, 1),
                            " m. If the clocks differ, correct that with --first-line-s"));
  }

  hal::OutputFile records(hal::envi_paths(output).data);
  for_each_point(flown, [&](std::size_t line, hal::TrackPoint point) {
    point.pose = log.pose_of(line, point);
    point.valid = point.pose.has_value();
    const hal::TrackRecord record = hal::to_record(point);
    records.write(std::as_bytes(std::span(record)));
  });
  records.commit();
  hal::write_file(output, hal::format_track_header(flown.lines(), flown.geometry()));
  return fit.shift;
}

}  // namespace swathe::ground
