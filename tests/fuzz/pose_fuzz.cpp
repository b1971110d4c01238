#include "hal/pose/autopilot.hpp"
#include "hal/pose/pose_log.hpp"
#include "hal/sensor/stream_frame.hpp"
#include "tests/fuzz/target.hpp"

namespace swathe::fuzz {

/// Each way in which a pose arrives: MAVLink, a stream's frame and a CSV log.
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
  const hal::PoseLog log({.log = put_file("poses.csv", input)}, 10);
  for (const std::uint64_t line : {0, 1, 7, 1'000'000}) log.pose_of({.sequence = line});
}

std::vector<std::string> seeds() {
  std::string frame(hal::kStreamFrameExtraBytes + 4, '\0');
  hal::seal_stream_frame({{2, 1}, 5, {}, hal::Pose{47, 8, 100}},
                         std::as_writable_bytes(std::span(frame)));
  return {
      frame,
      encode(hal::mavlink::heartbeat(1), 0) +
          hal::mavlink::encode({hal::mavlink::Kind::attitude, 1, 1}, 1),
      "line,lat,lon,alt,roll,pitch,yaw\n0,47,8,100,1,2,3\n5,47.1,8,101,,,\n",
      std::string("\xEF\xBB\xBFtime;lat;lng;alt_ft;roll_rad;pitch_rad;heading\r\n") +
          "14:05:59,25;47,5;8;\"100\";0;0;359\r\n14:06:00;47,5;8;100;0;0;1\r\n",
      "timestamp\tlat\tlon\theight\troll\tpitch\tyaw\n2025-06-30T14:05:59.25Z\t1\t2\t3\t4\t5\t6\n"};
}

}  // namespace swathe::fuzz
