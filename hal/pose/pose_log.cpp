#include "hal/pose/pose_log.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <limits>
#include <map>
#include <numbers>

#include "hal/formats/csv.hpp"
#include "hal/formats/cube_header.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

enum Column : std::uint8_t { kLatitude, kLongitude, kAltitude, kRoll, kPitch, kYaw, kLine, kTime };

constexpr double kMostAltitudeM = 1e8;
constexpr double kDayS = 86400;

/// Each name, alone and with each unit after it.
CsvColumn column_of(std::initializer_list<std::string> names,
                    std::initializer_list<const char*> units, bool required = true) {
  CsvColumn column{{}, required};
  for (const std::string& name : names) {
    column.headings.push_back(name);
    for (const char* unit : units) column.headings.push_back(name + unit);
  }
  return column;
}

std::vector<CsvColumn> columns() {
  const auto degrees = {"deg", "degrees"};
  const auto angle = {"deg", "degrees", "rad", "radians"};
  return {column_of({"latitude", "lat"}, degrees),
          column_of({"longitude", "lon", "lng", "long"}, degrees),
          column_of({"altitude", "alt", "height"}, {"m", "metres", "meters", "ft", "feet"}),
          column_of({"roll"}, angle),
          column_of({"pitch"}, angle),
          column_of({"yaw", "heading"}, angle),
          column_of({"line", "frame", "scanline"}, {"number", "index"}, false),
          column_of({"time", "timestamp", "timeboot", "datetime", "t"},
                    {"s", "sec", "seconds", "ms", "us", "ns", "utc"}, false)};
}

/// From the unit in a column's heading to the one of Pose, or to seconds.
double scale_of(const CsvReader& table, Column column) {
  const std::string& heading = table.heading(column);
  if (column == kAltitude) return heading.ends_with("ft") || heading.ends_with("feet") ? 0.3048 : 1;
  if (column == kTime) {
    if (heading.ends_with("ms")) return 1e-3;
    if (heading.ends_with("us")) return 1e-6;
    return heading.ends_with("ns") ? 1e-9 : 1;
  }
  return column < kRoll || heading.find("rad") != std::string::npos ? 1 : std::numbers::pi / 180;
}

/// Seconds of "12:30:59.5", or since 1970 of "2025-06-01 12:30:59.5+02:00" and its like.
std::optional<double> parse_clock_time(std::string text) {
  std::ranges::replace(text, ',', '.');
  std::tm parts{};
  const char* rest = nullptr;
  for (const char* form : {"%Y-%m-%dT%H:%M:", "%Y-%m-%d %H:%M:", "%Y/%m/%d %H:%M:", "%H:%M:"}) {
    parts = {};
    parts.tm_year = 70;
    parts.tm_mday = 1;
    rest = strptime(text.c_str(), form, &parts);
    if (rest != nullptr) break;
  }
  if (rest == nullptr) return std::nullopt;
  const std::string_view tail(rest);
  const std::size_t digits = std::min(tail.find_first_not_of("0123456789."), tail.size());
  const std::optional<double> seconds = parse_number(tail.substr(0, digits));
  const std::string zone(trimmed(tail.substr(digits)));
  std::tm shift{};
  const char* end = zone.empty() || zone == "UTC" ? "" : strptime(zone.c_str(), "%z", &shift);
  if (!seconds || end == nullptr || *end != '\0') return std::nullopt;
  return static_cast<double>(timegm(&parts) - shift.tm_gmtoff) + *seconds;
}

/// Turns each row's line number or time into lines since line 0.
class RowClock {
 public:
  RowClock(const CsvReader& table, const PoseOptions& options, double line_rate_hz)
      : table_(table), line_rate_hz_(line_rate_hz), zero_s_(options.first_line_s) {
    if (table.has(kLine)) return;
    if (!table.has(kTime)) refuse_file(options.log, "needs a column named line or time");
    if (line_rate_hz > 0) return;
    refuse_file(options.log,
                "has times and no line numbers, so it needs camera.line_rate_hz, the rate at "
                "which the lines were captured");
  }

  double lines() {
    const Column column = table_.has(kLine) ? kLine : kTime;
    const double now =
        column == kLine ? static_cast<double>(table_.count(kLine, kMostLines)) : seconds();
    if (now < last_) table_.refuse(column, "it must not be earlier than the row before");
    last_ = now;
    if (column == kLine) return now;
    if (!zero_s_) zero_s_ = now;
    return (now - *zero_s_) * line_rate_hz_;
  }

 private:
  double seconds() const {
    const std::string_view text = table_.text(kTime);
    const bool by_clock = text.find(':') != std::string_view::npos;
    const auto value = by_clock ? parse_clock_time(std::string(text)) : table_.number(kTime);
    if (!value) table_.refuse(kTime, "it must be a number, or a time like 2025-06-30 14:05:59.25");
    if (!by_clock) return *value * scale_of(table_, kTime);
    const bool past_midnight = *value < kDayS && last_ - *value > kDayS / 2;
    return past_midnight ? *value + kDayS : *value;
  }

  const CsvReader& table_;
  double line_rate_hz_;
  std::optional<double> zero_s_;
  double last_ = -std::numeric_limits<double>::infinity();
};

/// The three columns from `first`, or nothing if one is empty.
std::optional<PoseHistory::Values> read_values(const CsvReader& table, Column first) {
  constexpr std::array<double, 6> kMost{90, 360, kMostAltitudeM, 720, 720, 720};
  PoseHistory::Values values{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto column = static_cast<Column>(first + i);
    const std::optional<double> value = table.number(column);
    if (!value) return std::nullopt;
    if (std::abs(*value) > kMost[column]) {
      const std::string most = format_number(kMost[column]);
      table.refuse(column, std::string("it must be from -").append(most).append(" to " + most));
    }
    values[i] = *value * scale_of(table, column);
  }
  return values;
}

/// The median step between a log's rows.
class UsualStep {
 public:
  void add(double time) {
    if (last_ && time > *last_) {
      ++counts_[time - *last_];
      ++steps_;
    }
    last_ = time;
  }

  double value() const {
    std::size_t reached = 0;
    for (const auto& [step, count] : counts_) {
      reached += count;
      if (reached > steps_ / 2) return step;
    }
    return 0;
  }

 private:
  std::map<double, std::size_t> counts_;
  std::size_t steps_ = 0;
  std::optional<double> last_;
};

}  // namespace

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
  const double stale_line = history_.first_stale_time(first, reach_lines_);
  if (first > end_line_ || last < begin - reach_lines_) {
    coverage_ = {"fix", PartState::failed, "log_ended",
                 "pose.log has rows for none of the lines; check pose.first_line_s"};
  } else if (stale_line <= (lines ? last : end)) {
    coverage_ = {"fix", PartState::degraded, "log_gap",
                 "pose.log lacks rows for some lines, whose poses are stale; the first is line " +
                     format_number(stale_line - first)};
  }
}

void PoseLog::read(const PoseOptions& options, double line_rate_hz, double last_line) {
  CsvReader table(options.log, columns());
  RowClock clock(table, options, line_rate_hz);
  UsualStep step;
  while (table.next()) {
    const auto position = read_values(table, kLatitude);
    const auto attitude = read_values(table, kRoll);
    const double lines = clock.lines();
    if (attitude) history_.add_attitude(lines, *attitude);
    if (position) history_.add_position(lines, *position);
    if (position && line_rate_hz <= 0) step.add(lines);
    history_.keep_only(static_cast<double>(first_line_), last_line);
  }
  if (!history_.at(0, 0)) refuse_file(options.log, "needs a position and an attitude at least");
  // Without a rate, seconds mean nothing, and the log's usual step stands in.
  reach_lines_ = line_rate_hz > 0 ? options.stale_after_s * line_rate_hz : 2 * step.value();
}

std::optional<Pose> PoseLog::pose_of(const LineInfo& line) const {
  const auto time = static_cast<double>(first_line_ + line.sequence);
  if (time > end_line_) *ran_out_ = true;
  return history_.at(time, reach_lines_);
}

std::vector<Condition> PoseLog::conditions() const {
  if (!*ran_out_ || coverage_.state == PartState::failed) return {coverage_};
  const double last_line = std::floor(end_line_) - static_cast<double>(first_line_);
  return {{"fix", PartState::failed, "log_ended",
           "pose.log has run out, so poses after line " + format_number(last_line) + " are stale"}};
}

}  // namespace swathe::hal
