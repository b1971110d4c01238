#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iomanip>
#include <numbers>
#include <sstream>
#include <utility>

#include "hal/pose/pose_log.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::hal {
namespace {

constexpr double kDegree = std::numbers::pi / 180;
constexpr double kLineRateHz = 16;
constexpr std::uint64_t kLogLines = 96;

/// A moment of a flight at 8 m/s, with a gentle sway. Angles are in degrees.
struct Moment {
  explicit Moment(double seconds, double course = 70)
      : t(seconds),
        lat(46.8 + 8 * t * std::cos(course * kDegree) / 111200),
        lon(9.6 + 8 * t * std::sin(course * kDegree) / 111200 / std::cos(46.8 * kDegree)),
        alt(80.25 + 0.3 * t),
        roll(5 * std::sin(2 * t)),
        pitch(std::cos(t) - 2),
        yaw(course + 3 * std::sin(t)) {}

  /// W, X, Y and Z.
  std::array<double, 4> quaternion() const {
    const auto half = [](double angle) {
      return std::pair(std::cos(angle * kDegree / 2), std::sin(angle * kDegree / 2));
    };
    const auto [cr, sr] = half(roll);
    const auto [cp, sp] = half(pitch);
    const auto [cy, sy] = half(yaw);
    return {cr * cp * cy + sr * sp * sy, sr * cp * cy - cr * sp * sy, cr * sp * cy + sr * cp * sy,
            cr * cp * sy - sr * sp * cy};
  }

  double t, lat, lon, alt, roll, pitch, yaw;
};

template <class... Cells>
std::string parted_by(const char* separator, const Cells&... cells) {
  std::ostringstream text;
  const char* before = "";
  ((text << std::exchange(before, separator) << std::setprecision(15) << cells), ...);
  return text.str();
}

template <class... Cells>
std::string commas(const Cells&... cells) {
  return parted_by(",", cells...);
}

std::string place_of(const Moment& m) {
  return commas(m.lat, m.lon, m.alt);
}
std::string degrees_of(const Moment& m) {
  return commas(m.roll, m.pitch, m.yaw);
}
std::string radians_of(const Moment& m) {
  return commas(m.roll * kDegree, m.pitch * kDegree, m.yaw * kDegree);
}
std::string quaternion_of(const Moment& m) {
  const auto [w, x, y, z] = m.quaternion();
  return commas(w, x, y, z);
}
std::string counts_of(const Moment& m) {
  return commas(std::round(m.lat * 1e7), std::round(m.lon * 1e7), std::round(m.alt * 1e3));
}
double micros_of(const Moment& m) {
  return std::round(9e7 + m.t * 1e6);
}

using Row = std::function<std::string(const Moment&)>;

std::string table_of(std::string text, const Row& row, int rate_hz = 10, double course = 70) {
  for (int i = 0; i <= 7 * rate_hz; ++i)
    text.append("\n").append(row(Moment(static_cast<double>(i) / rate_hz, course)));
  return text + "\n";
}

/// Under the plain headings, with seconds and degrees unless a part is replaced.
std::string plain_table(const Row& time, const Row& place = place_of,
                        const Row& angles = degrees_of, int rate_hz = 10, double course = 70) {
  return table_of(
      "time,lat,lon,alt,roll,pitch,yaw",
      [&](const Moment& m) { return commas(time(m), place(m), angles(m)); }, rate_hz, course);
}

std::string seconds_of(const Moment& m) {
  return commas(m.t);
}

class ExportedLogTest : public testing::Test {
 protected:
  PoseLog open(const std::string& text, const std::string& attitudes = {}) const {
    PoseOptions options{.log = folder_.write("log.csv", text)};
    if (!attitudes.empty()) options.attitude_log = folder_.write("attitudes.csv", attitudes);
    return {options, kLineRateHz, 0, kLogLines};
  }

  /// Lines from `first_stale` up to `end_stale` must be stale, and the others fresh and right.
  static testing::AssertionResult follows(const PoseLog& log, const std::string& warning = {},
                                          std::uint64_t first_stale = 0,
                                          std::uint64_t end_stale = 0) {
    for (std::uint64_t line = 0; line < kLogLines; ++line) {
      const Pose pose = log.pose_of({line}).value();
      const Moment m(static_cast<double>(line) / kLineRateHz);
      const double off_m =
          std::hypot(111200 * (pose.latitude_deg - m.lat), 76100 * (pose.longitude_deg - m.lon),
                     pose.altitude_m - m.alt);
      const double off_deg =
          std::hypot(pose.roll_rad / kDegree - m.roll, pose.pitch_rad / kDegree - m.pitch,
                     pose.yaw_rad / kDegree - m.yaw);
      if (pose.stale != (line >= first_stale && line < end_stale) ||
          (!pose.stale && (off_m > 0.05 || off_deg > 0.1))) {
        return testing::AssertionFailure()
               << "line " << line << (pose.stale ? " is stale, " : " is fresh, ") << off_m
               << " m and " << off_deg << " degrees off";
      }
    }
    return warns(log, warning);
  }

  /// With no phrase, there must be no warning.
  static testing::AssertionResult warns(const PoseLog& log, const std::string& phrase) {
    std::string said;
    for (const std::string& warning : log.warnings()) said += warning + "\n";
    if (said.empty() == phrase.empty() && said.find(phrase) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the warnings are: " << said;
  }

  testing::AssertionResult refused(const std::string& text,
                                   std::initializer_list<std::string_view> phrases) const {
    return test::refuses([&] { open(text); }, phrases);
  }

  test::TemporaryFolder folder_;
};

TEST_F(ExportedLogTest, px4_topics_are_read_apart_or_merged) {
  EXPECT_TRUE(follows(
      open(table_of(
               "timestamp,timestamp_sample,lat,lon,alt,lat_lon_valid",
               [](const Moment& m) { return commas(micros_of(m), 0, place_of(m), 1); }, 5),
           table_of(
               "timestamp,timestamp_sample,q[0],q[1],q[2],q[3],delta_q_reset[0]",
               [](const Moment& m) { return commas(micros_of(m), 0, quaternion_of(m), 1); }, 50))));
  EXPECT_TRUE(follows(open(table_of("timestamp,lat,lon,alt,q[0],q[1],q[2],q[3]",
                                    [](const Moment& m) {
                                      return commas(micros_of(m), place_of(m), quaternion_of(m));
                                    })),
                      "time_us"));
}

TEST_F(ExportedLogTest, ardupilot_gives_its_first_receiver_once_that_has_a_fix) {
  const std::string positions =
      table_of("timestamp,TimeUS,I,Status,GMS,Lat,Lng,Alt", [](const Moment& m) {
        return commas(1.7e9 + m.t, micros_of(m), 0, m.t < 2 ? 1 : 4, 0, place_of(m)) + "\n" +
               commas(1.7e9 + m.t, micros_of(m) + 9, 1, 3, 0, 47, 9, 0);
      });
  const std::string attitudes =
      table_of("timestamp,TimeUS,DesRoll,Roll,Pitch,Yaw",
               [](const Moment& m) { return commas(1.7e9 + m.t, micros_of(m), 0, degrees_of(m)); });
  const PoseLog log = open(positions, attitudes);
  EXPECT_TRUE(follows(log, "", 0, 32));
  EXPECT_EQ(log.conditions().at(0).reason, "log_gap");
  EXPECT_TRUE(test::refuses([&] { open(positions, "TimeUS,Roll,Pitch,Yaw\n5,0,0,70\n"); },
                            {"no times in common"}));
  EXPECT_TRUE(refused(positions, {"roll, pitch, yaw", "pose.attitude_log"}));
}

TEST_F(ExportedLogTest, mavlink_fields_keep_their_own_units) {
  const Row row = [](const Moment& m) { return commas(m.t * 1e3, counts_of(m), radians_of(m)); };
  EXPECT_TRUE(follows(open(table_of("time_boot_ms,lat,lon,alt,roll,pitch,yaw", row)), "radians"));
  EXPECT_TRUE(follows(open(table_of(
      "time_ms,GLOBAL_POSITION_INT.lat,GLOBAL_POSITION_INT.lon,GLOBAL_POSITION_INT.relative_alt,"
      "ATTITUDE.roll,ATTITUDE.pitch,ATTITUDE.yaw",
      row))));
  EXPECT_TRUE(refused(plain_table(seconds_of, counts_of), {"alt_mm"}));
}

TEST_F(ExportedLogTest, a_row_of_units_may_repeat_the_headings_but_not_contradict_them) {
  const std::string headings = "time_s,lat,lon,alt_m,roll_deg,pitch_deg,yaw_deg\n";
  const Row row = [](const Moment& m) { return commas(m.t, place_of(m), degrees_of(m)); };
  EXPECT_TRUE(follows(open(table_of(headings + "s,deg,deg,m,deg,deg,deg", row))));
  EXPECT_TRUE(refused(table_of(headings + "s,deg,deg,ft,deg,deg,deg", row), {"must be a number"}));
}

TEST_F(ExportedLogTest, headwall_goes_by_its_utc_column_and_not_by_its_counter) {
  EXPECT_TRUE(follows(open(
      table_of("Roll\tPitch\tYaw\tLat\tLon\tAlt\tTimestamp\tGps_UTC_Date&Time\tStatus\tHeading",
               [](const Moment& m) {
                 return parted_by("\t", m.roll, m.pitch, m.yaw, m.lat, m.lon, m.alt,
                                  731000 + 40 * m.t, "2025/Jun/03 10:14:" + commas(20 + m.t), 1, 0);
               }))));
}

TEST_F(ExportedLogTest, an_sbet_is_read_as_text_across_the_end_of_the_gps_week) {
  EXPECT_TRUE(follows(
      open(table_of(" Mapping frame datum: WGS84  ; projection : TM;\n TIME, DISTANCE, ELLIPSOID "
                    "HEIGHT, LATITUDE, "
                    "LONGITUDE, ELLIPSOID HEIGHT, ROLL, PITCH, HEADING, ROLL SD\n\n  (time in Sec, "
                    "position in Meters, "
                    "lat, long in Degrees, orientation angles and SD in Degrees)  \n",
                    [](const Moment& m) {
                      return " " + parted_by("   ", std::fmod(604797 + m.t, 604800), 0, 1, m.lat,
                                             m.lon, m.alt, m.roll, m.pitch, m.yaw, 0.1);
                    }))));
  const Row raw = [](const Moment& m) {
    return parted_by(" ", m.t, m.lat * kDegree, m.lon * kDegree, m.alt, m.roll * kDegree,
                     m.pitch * kDegree, m.yaw * kDegree + 0.2, 0.2);
  };
  const std::string headings = "time lat lon alt roll pitch platform_heading wander";
  EXPECT_TRUE(
      follows(open(table_of(headings + "\n(s) (rad) (rad) (m) (rad) (rad) (rad) (rad)", raw))));
  EXPECT_TRUE(refused(table_of(headings, raw), {"lat_rad"}));
  EXPECT_TRUE(
      refused(table_of("time lat lon alt roll pitch heading wander", raw), {"true_heading"}));
  EXPECT_TRUE(refused(table_of("", raw), {"no row of headings", "lat_deg"}));
}

TEST_F(ExportedLogTest, the_finer_of_two_times_counts_and_whole_seconds_alone_are_refused) {
  const Row row = [](const Moment& m) {
    return commas("2025-06-03 10:14:" + commas(20 + std::floor(m.t)), m.lat, m.lon, m.alt / 0.3048,
                  degrees_of(m), std::round(m.t * 1e3));
  };
  const std::string headings =
      "datetime(utc),latitude,longitude,height_above_takeoff(feet),roll(degrees),pitch(degrees),"
      "compass_heading(degrees),";
  EXPECT_TRUE(follows(open(table_of(headings + "time(millisecond)", row))));
  EXPECT_TRUE(refused(table_of(headings + "other", row), {"same time", "time_ms"}));
}

TEST_F(ExportedLogTest, a_unit_of_time_is_found_from_the_rate_and_the_speed) {
  for (const int rate_hz : {10, 50, 200}) {
    for (const auto& [per_second, heading] :
         {std::pair(1e3, "time_ms"), {1e6, "time_us"}, {1e9, "time_ns"}}) {
      const Row time = [scale = per_second](const Moment& m) {
        return commas(std::round((90 + m.t) * scale));
      };
      EXPECT_TRUE(follows(open(plain_table(time, place_of, degrees_of, rate_hz)), heading))
          << rate_hz;
    }
  }
  EXPECT_TRUE(follows(
      open(plain_table([](const Moment& m) { return commas(m.t + (m.t < 2 ? 101458 : 101498)); })),
      "hhmmss"));
  EXPECT_TRUE(refused(plain_table([](const Moment& m) { return commas(45000 + m.t / 86400); }),
                      {"days", "time_s"}));
  EXPECT_TRUE(refused(plain_table([](const Moment& m) { return commas(m.t * 1e3); },
                                  [](const Moment&) { return "47,8,90"; }),
                      {"no clear unit", "time_ms"}));
}

TEST_F(ExportedLogTest, digits_of_a_date_may_come_before_those_of_the_time) {
  const Row time = [](const Moment& m) {
    return parted_by("", 20250630, m.t + (m.t < 2 ? 101458 : 101498));
  };
  EXPECT_TRUE(follows(open(plain_table(time)), "hhmmss"));
}

TEST_F(ExportedLogTest, values_that_are_unlikely_in_the_usual_units_are_warned_of) {
  const Row minutes = [](const Moment& m) { return commas(m.t / 60); };
  const Row milliseconds = [](const Moment& m) { return commas(std::round(m.t * 1e3)); };
  const Row centimetres = [](const Moment& m) {
    return commas(m.lat, m.lon, std::round(m.alt * 100));
  };
  const Row one_wild = [](const Moment& m) { return commas(m.lat, m.t == 2 ? 0 : m.lon, m.alt); };
  const Row mixed = [](const Moment& m) { return commas(2 * m.roll, m.pitch, m.yaw * kDegree); };
  const Row hundredths = [](const Moment& m) {
    return commas(100 * m.roll, 100 * m.pitch, 100 * m.yaw);
  };
  EXPECT_TRUE(warns(open(plain_table(minutes)), "too fast"));
  EXPECT_TRUE(warns(open(plain_table(milliseconds, place_of, degrees_of, 1000)), "too slow"));
  EXPECT_TRUE(warns(open(plain_table(seconds_of, centimetres)), "alt_cm"));
  EXPECT_TRUE(warns(open(plain_table(seconds_of, one_wild)), "leaps by"));
  EXPECT_TRUE(warns(open(plain_table(seconds_of, place_of, mixed)), "only as radians"));
  EXPECT_TRUE(warns(open(plain_table(seconds_of, place_of, hundredths, 10, 0)), "roll_cdeg"));
}

TEST_F(ExportedLogTest, signs_for_degrees_and_microseconds_state_a_unit) {
  EXPECT_TRUE(
      follows(open(table_of("time (µs),lat (°),lon (°),alt,roll,pitch,yaw", [](const Moment& m) {
        return commas(micros_of(m), place_of(m), degrees_of(m));
      }))));
  const PoseLog calm =
      open(table_of("time,lat,lon,alt,roll [°],pitch [°],yaw [°]",
                    [](const Moment& m) { return commas(m.t, place_of(m), radians_of(m)); }));
  EXPECT_NEAR(calm.pose_of({0}).value().yaw_rad, 70 * kDegree * kDegree, 1e-6);
}

TEST_F(ExportedLogTest, radians_are_taken_only_where_the_track_shows_them) {
  EXPECT_TRUE(follows(open(plain_table(seconds_of))));
  EXPECT_TRUE(follows(open(plain_table(seconds_of, place_of, radians_of)), "read as radians"));
  EXPECT_TRUE(refused(plain_table(seconds_of, place_of, radians_of, 10, 0),
                      {"degrees or radians", "roll_rad"}));
  EXPECT_TRUE(warns(open(plain_table(seconds_of, place_of, degrees_of, 10, 0)), ""));
  const Row from_east = [](const Moment& m) { return commas(m.roll, m.pitch, 90 - m.yaw); };
  EXPECT_TRUE(warns(open(plain_table(seconds_of, place_of, from_east)), "ROS"));
}

TEST_F(ExportedLogTest, positions_in_other_units_are_refused) {
  const auto with = [](const Row& place) { return plain_table(seconds_of, place); };
  EXPECT_TRUE(
      refused(with([](const Moment& m) { return commas(m.lat * kDegree, m.lon * kDegree, m.alt); }),
              {"lat_rad"}));
  EXPECT_TRUE(refused(with([](const Moment& m) { return commas(4648 + m.t / 1e3, 936, m.alt); }),
                      {"ddmm"}));
  EXPECT_TRUE(refused(with([](const Moment& m) { return commas(5184000 + m.t, 545000, m.alt); }),
                      {"metres"}));
  EXPECT_TRUE(
      refused(with([](const Moment& m) { return commas(m.lat, m.lon, std::round(m.alt * 1e3)); }),
              {"alt_mm"}));
}

TEST_F(ExportedLogTest, letters_give_the_hemispheres) {
  const Pose pose = open("time,lat,N/S,lon,E/W,alt,roll,pitch,yaw\n0,33.5,S,70.5,W,9,0,0,0\n")
                        .pose_of({0})
                        .value();
  EXPECT_EQ(pose.latitude_deg, -33.5);
  EXPECT_EQ(pose.longitude_deg, -70.5);
}

TEST_F(ExportedLogTest, a_quaternion_with_its_scalar_last_is_never_misread_silently) {
  const Row row = [](const Moment& m) {
    const auto [w, x, y, z] = m.quaternion();
    return commas(m.t, place_of(m), x, y, z, w);
  };
  EXPECT_TRUE(follows(open(table_of("time,lat,lon,alt,qx,qy,qz,qw", row))));
  EXPECT_TRUE(refused(table_of("time,lat,lon,alt,q1,q2,q3,q4", row), {"qw, qx"}));
  const std::string numbered = "time,lat,lon,alt,q0,q1,q2,q3";
  for (const double course : {30, 70, 180, 300})
    EXPECT_TRUE(refused(table_of(numbered, row, 10, course), {"qw, qx"})) << course;
  EXPECT_TRUE(warns(open(table_of(numbered, row, 10, 0)), "qw, qx"));
}

TEST_F(ExportedLogTest, held_positions_are_interpolated_between_the_fixes) {
  for (const double fix_hz : {1, 5}) {
    const Row held = [=](const Moment& m) {
      return place_of(Moment(std::floor(m.t * fix_hz + 1e-6) / fix_hz));
    };
    EXPECT_TRUE(
        follows(open(plain_table(seconds_of, held, degrees_of, 20)), "repeat an older position"));
  }
  const Row skips = [](const Moment& m) {
    return place_of(std::lround(m.t * 10) % 4 == 3 ? Moment(m.t - 0.1) : m);
  };
  EXPECT_TRUE(follows(open(plain_table(seconds_of, skips)), "repeat an older position"));
}

TEST_F(ExportedLogTest, rows_without_a_measurement_give_no_fresh_pose) {
  const auto until = [](double from, double to, const Row& during, const Row& otherwise) -> Row {
    return [=](const Moment& m) { return m.t >= from && m.t < to ? during(m) : otherwise(m); };
  };
  const Row zeros = [](const Moment&) { return "0,0,0"; };
  const Row frozen = [](const Moment&) { return place_of(Moment(2)); };
  EXPECT_TRUE(follows(open(plain_table(seconds_of, until(0, 2, zeros, place_of))), "", 0, 32));
  const Row blanks = [](const Moment&) { return "nan,nan,nan"; };
  const Row drifts = [](const Moment& m) { return commas(m.t * 1e-6, -1e-7, 0); };
  EXPECT_TRUE(follows(open(plain_table(seconds_of, until(0, 2, blanks, place_of))), "", 0, 32));
  EXPECT_TRUE(follows(open(plain_table(seconds_of, until(0, 2, drifts, place_of))), "", 0, 32));
  EXPECT_TRUE(follows(open(plain_table(seconds_of, until(2.05, 4, zeros, place_of))), "", 33, 64));
  EXPECT_TRUE(
      follows(open(plain_table(seconds_of, until(2, 4, frozen, place_of))), "repeat", 33, 64));
  EXPECT_TRUE(
      follows(open(plain_table(seconds_of, until(2, 9, frozen, place_of))), "repeat", 33, 96));
  EXPECT_TRUE(follows(open(plain_table(seconds_of, place_of, until(0, 2, zeros, degrees_of))),
                      "repeat an older attitude", 0, 32));
}

TEST_F(ExportedLogTest, a_hover_stays_fresh) {
  const PoseLog log = open(plain_table(seconds_of, [](const Moment& m) {
    return place_of(Moment(m.t - std::clamp(m.t - 2, 0.0, 2.0)));
  }));
  for (std::uint64_t line = 0; line < kLogLines; ++line)
    EXPECT_FALSE(log.pose_of({line}).value().stale) << line;
  EXPECT_NEAR(log.pose_of({48}).value().latitude_deg, Moment(2).lat, 1e-9);
}

TEST_F(ExportedLogTest, an_autopilots_own_log_is_refused_with_the_tool_that_exports_it) {
  EXPECT_TRUE(refused("ULog\x01\x12", {"ulog2csv"}));
  EXPECT_TRUE(refused("\xA3\x95\x80", {"mavlogdump"}));
  EXPECT_TRUE(test::refuses(
      [&] { PoseLog({.log = folder_.write("sbet.out", std::string(272, '\x01'))}, 10); },
      {"binary SBET"}));
}

}  // namespace
}  // namespace swathe::hal
