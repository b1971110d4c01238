#include "hal/pose/autopilot.hpp"
#include "hal/pose/pose_log.hpp"
#include "hal/sensor/stream_frame.hpp"
#include "tests/fuzz/target.hpp"

namespace swathe::fuzz {

/// Each way in which a pose arrives: MAVLink, a stream's frame and a log.
void parse(std::string_view input) {
  hal::Autopilot autopilot({.gimbal = hal::GimbalMount::forward});
  std::chrono::seconds now{};
  for (const std::string_view half :
       {input.substr(0, input.size() / 2), input.substr(input.size() / 2)}) {
    autopilot.hear(half, ++now);
    autopilot.assess(now);
    autopilot.pose_of({.time = now});
  }
  if (hal::open_stream_frame(std::as_bytes(std::span(input))) || input.starts_with('\xFD')) return;
  // A form feed parts a file of positions from one of attitudes.
  const std::size_t split = input.find('\f');
  hal::PoseOptions options{.log = put_file("poses.csv", input.substr(0, split))};
  if (split != std::string_view::npos)
    options.attitude_log = put_file("attitudes.csv", input.substr(split + 1));
  const hal::PoseLog log(options, 10, 0, input.size() % 2 == 0 ? std::optional(8U) : std::nullopt);
  for (const std::uint64_t line : {0, 1, 7, 1'000'000}) log.pose_of({.sequence = line});
}

/// Enough rows for their values to be judged. In `row`, @ counts up and ^ does so at every third.
std::string log_of(std::string text, std::string_view row) {
  for (int i = 0; i < 10; ++i) {
    for (const char letter : row) {
      const int count = letter == '@' ? i : i / 3;
      text += letter == '@' || letter == '^' ? static_cast<char>('0' + count) : letter;
    }
  }
  return text;
}

std::vector<std::string> seeds() {
  std::string frame(hal::kStreamFrameExtraBytes + 4, '\0');
  hal::seal_stream_frame({{2, 1}, 5, {}, hal::Pose{47, 8, 100}},
                         std::as_writable_bytes(std::span(frame)));
  return {
      frame,
      log_of("timestamp,timestamp_sample,lat,lon,alt,lat_lon_valid\n",
             "9@0000,0,47.0000^,8,9,^\n") +
          log_of("\ftimestamp,timestamp_sample,q[0],q[1],q[2],q[3]\n", "9@0000,0,1,0.0@,0,0\n"),
      log_of("TimeUS,I,Status,GMS,Lat,Lng,Alt\n", "9@0000,0,^,0,47.000@,8,9\n") +
          log_of("\fTimeUS,C,Q1,Q2,Q3,Q4\n", "9@0000,^,1,0,0,0.0@\n"),
      log_of("time_boot_ms,lat,lon,alt,roll,pitch,yaw\n",
             "@00,470000000,800^0000,9000,0.0@,0,1.57\n"),
      log_of("Roll\tPitch\tYaw\tLat\tLon\tAlt\tTimestamp\tGps_UTC_Date&Time\n",
             "@\t0\t70\t47.000@\t8\t9\t7@00\t2025/Jun/03 10:14:58.@\n"),
      log_of(
          "TIME, LATITUDE, LONGITUDE, ELLIPSOID HEIGHT, ROLL, PITCH, HEADING\n\n(time in Sec, x)\n",
          "  101459.@  47.000@  8  9  1  2  30\n") +
          "101500 0 0 0 0 0 0\n",
      log_of("time lat lon alt roll pitch platform_heading wander\n(ms) (rad) (rad) (m) - - - -\n",
             "@0 0.8 0.1 9 1 2 30 0.@\n"),
      encode(hal::mavlink::heartbeat(1), 0) +
          hal::mavlink::encode({hal::mavlink::Kind::attitude, 1, 1}, 1),
      "line,lat,lon,alt,roll,pitch,yaw\n0,47,8,100,1,2,3\n5,47.1,8,101,,,\n",
      std::string("\xEF\xBB\xBFtime;lat;lng;alt_ft;roll_rad;pitch_rad;heading\r\n") +
          "14:05:59,25;47,5;8;\"100\";0;0;359\r\n14:06:00;47,5;8;100;0;0;1\r\n",
      "timestamp\tlat\tlon\theight\troll\tpitch\tyaw\n2025-06-30T14:05:59.25Z\t1\t2\t3\t4\t5\t6\n"};
}

}  // namespace swathe::fuzz
