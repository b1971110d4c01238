#include "hal/pose/pose_log.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "hal/pose/log_evidence.hpp"
#include "hal/pose/log_series.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::hal {
namespace pose_log {
namespace {

/// One file's rows, read as its survey says.
class SurveyedFile {
 public:
  SurveyedFile(const std::filesystem::path& path, Part part, const PoseOptions& options,
               double line_rate_hz)
      : survey_(survey_log(path, part, options)),
        table_(path, part, options),
        lines_per_step_(has_lines() ? 1 : line_rate_hz) {
    if (lines_per_step_ > 0) return;
    refuse_file(path,
                "has times and no line numbers, so it needs camera.line_rate_hz, the rate at "
                "which the lines were captured");
  }

  bool has_lines() const { return survey_.clock == kLine; }
  const std::vector<std::string>& warnings() const { return survey_.warnings; }
  Cadence position_cadence() const { return in_lines(survey_.positions); }
  Cadence attitude_cadence() const { return in_lines(survey_.attitudes); }

  /// The time of line 0 in seconds, from the mission's number for it.
  std::optional<double> zero_s(std::optional<double> given) const {
    if (has_lines()) return 0;
    return given && survey_.has_clock_digits ? seconds_of_digits(*given) : given;
  }

  /// Gives the first and the last row's line. Without `zero_s`, the first row sets it.
  Series::Span read(std::optional<double>& zero_s, Series& positions, Series& attitudes) {
    std::optional<double> first;
    double lines = 0;
    while (table_.next()) {
      const double now = time();
      if (!zero_s) zero_s = now;
      lines = (now - *zero_s) * lines_per_step_;
      if (!first) first = lines;
      if (table_.csv().has(kLatitude)) read_position(lines, positions);
      if (table_.csv().has(kRoll)) read_attitude(lines, attitudes);
    }
    return {first.value_or(0), lines};
  }

 private:
  Cadence in_lines(Cadence cadence) const {
    cadence.row_step *= lines_per_step_;
    cadence.change_step *= lines_per_step_;
    return cadence;
  }

  double time() {
    double now = table_.time(survey_.clock);
    now = survey_.has_clock_digits ? seconds_of_digits(now) : now * survey_.time_unit_s;
    const bool by_clock = survey_.has_clock_digits ||
                          table_.csv().text(survey_.clock).find(':') != std::string_view::npos;
    if (by_clock && now < kDayS && last_ - now > kDayS / 2) now += kDayS;  // Past midnight.
    // Seconds of the day, or of the GPS week, begin again.
    for (const double period_s : {kDayS, 7 * kDayS}) {
      if (!has_lines() && now < last_ && last_ > period_s - 60 &&
          std::abs(now + period_s - last_) < 60)
        now += period_s;
    }
    if (now < last_)
      table_.csv().refuse(survey_.clock, "it must not be earlier than the row before");
    return last_ = now;
  }

  void read_position(double lines, Series& positions) {
    std::optional<Values> position = table_.position();
    if (!position) return positions.add_blank(lines);
    const double least = survey_.least_fix_type;
    if ((is_near_zero(*position) && !survey_.zero_is_a_place) ||
        table_.fix_type().value_or(least) < least)
      return positions.add_missing();
    (*position)[2] *= survey_.altitude_unit_m;
    positions.add(lines, *position);
  }

  void read_attitude(double lines, Series& attitudes) const {
    std::optional<Values> attitude = table_.attitude();
    if (!attitude) return attitudes.add_blank(lines);
    for (const Column column : {kRoll, kPitch, kYaw}) {
      if (!table_.has_unit(column)) (*attitude)[column - kRoll] *= survey_.angle_unit_rad;
    }
    attitudes.add(lines, *attitude);
  }

  Survey survey_;
  Table table_;
  double lines_per_step_;  ///< For each second, or line, of the file's clock.
  double last_ = -std::numeric_limits<double>::infinity();
};

/// Spans that overlap become one.
std::vector<Series::Span> joined(std::vector<Series::Span> spans,
                                 const std::vector<Series::Span>& more) {
  spans.insert(spans.end(), more.begin(), more.end());
  std::ranges::sort(spans);
  std::vector<Series::Span> apart;
  for (const Series::Span& span : spans) {
    if (apart.empty() || span[0] >= apart.back()[1]) apart.push_back(span);
    apart.back()[1] = std::max(apart.back()[1], span[1]);
  }
  return apart;
}

}  // namespace
}  // namespace pose_log

PoseLog::PoseLog(const PoseOptions& options, double line_rate_hz, std::uint64_t first_line)
    : PoseLog(options, line_rate_hz, first_line, std::nullopt) {}

PoseLog::PoseLog(const PoseOptions& options, double line_rate_hz, std::uint64_t first_line,
                 std::optional<std::uint64_t> lines)
    : history_(std::numeric_limits<std::size_t>::max()), first_line_(first_line) {
  const auto first = static_cast<double>(first_line);
  const double last =
      lines ? first + static_cast<double>(*lines) - 1 : std::numeric_limits<double>::infinity();
  read(options, line_rate_hz, last);

  const auto [begin, end] = history_.span();
  end_line_ = end + reach_lines_;
  double stale_line = history_.first_stale_time(first, reach_lines_);
  stale_line = std::min(stale_line, first_gap_line(first).value_or(stale_line));
  if (first > end_line_ || last < begin - reach_lines_) {
    coverage_ = {"fix", PartState::failed, "log_ended",
                 "pose.log has rows for none of the lines; check pose.first_line_s"};
  } else if (stale_line <= (lines ? last : end)) {
    coverage_ = {
        "fix", PartState::degraded, "log_gap",
        "pose.log lacks rows or a fix for some lines, whose poses are stale; the first is line " +
            format_number(stale_line - first)};
  }
}

void PoseLog::read(const PoseOptions& options, double line_rate_hz, double last_line) {
  using pose_log::Part;
  const bool is_split = !options.attitude_log.empty();
  pose_log::SurveyedFile file(options.log, is_split ? Part::positions : Part::poses, options,
                              line_rate_hz);
  std::optional<pose_log::SurveyedFile> second;
  if (is_split) second.emplace(options.attitude_log, Part::attitudes, options, line_rate_hz);

  // Without a rate, seconds mean nothing, and the log's usual step stands in.
  const pose_log::Cadence cadence = file.position_cadence();
  const double step = cadence.holds() ? cadence.change_step : cadence.row_step;
  reach_lines_ = line_rate_hz > 0 ? options.stale_after_s * line_rate_hz : 2 * step;
  const pose_log::Series::Span wanted{static_cast<double>(first_line_), last_line};
  pose_log::Series positions(history_, Part::positions, cadence, wanted, reach_lines_);
  pose_log::Series attitudes(history_, Part::attitudes,
                             (second ? *second : file).attitude_cadence(), wanted, reach_lines_);

  std::optional<double> zero_s = file.zero_s(options.first_line_s);
  const auto [begin, end] = file.read(zero_s, positions, attitudes);
  warnings_ = file.warnings();
  if (second) {
    const auto [second_begin, second_end] = second->read(zero_s, positions, attitudes);
    if (second->has_lines() != file.has_lines() || second_begin > end || second_end < begin) {
      refuse_file(options.attitude_log, "has no times in common with " + options.log.string() +
                                            "; both must be of one flight, and by one clock");
    }
    warnings_.insert(warnings_.end(), second->warnings().begin(), second->warnings().end());
  }
  for (const auto& [series, name] : {std::pair(&positions, "position"), {&attitudes, "attitude"}}) {
    series->finish();
    if (series->held_rows() == 0) continue;
    warnings_.push_back(options.log.string() + ": " + std::to_string(series->held_rows()) +
                        " rows repeat an older " + name + ", and do not count as measurements");
  }
  gaps_ = pose_log::joined(positions.gaps(), attitudes.gaps());
  if (!history_.at(0, 0)) {
    refuse_file(options.log,
                "needs a position and an attitude at least; a row at 0, 0 or without a fix has no "
                "position");
  }
}

std::optional<double> PoseLog::first_gap_line(double from) const {
  constexpr double kRounding = 1e-6;
  for (auto gap =
           std::ranges::upper_bound(gaps_, from, {}, [](const auto& each) { return each[1]; });
       gap != gaps_.end(); ++gap) {
    const double line = std::max(from, std::ceil((*gap)[0] + kRounding));
    if (line < (*gap)[1] - kRounding) return line;
  }
  return std::nullopt;
}

std::optional<Pose> PoseLog::pose_of(const LineInfo& line) const {
  const auto time = static_cast<double>(first_line_ + line.sequence);
  if (time > end_line_) *ran_out_ = true;
  std::optional<Pose> pose = history_.at(time, reach_lines_);
  if (pose && first_gap_line(time) == time) pose->stale = true;
  return pose;
}

std::vector<Condition> PoseLog::conditions() const {
  if (!*ran_out_ || coverage_.state == PartState::failed) return {coverage_};
  const double last_line = std::floor(end_line_) - static_cast<double>(first_line_);
  return {{"fix", PartState::failed, "log_ended",
           "pose.log has run out, so poses after line " + format_number(last_line) + " are stale"}};
}

}  // namespace swathe::hal
