#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

// The few MAVLink messages that a pose and a camera need.
namespace swathe::hal::mavlink {

enum class Kind : std::uint32_t {
  heartbeat = 0,
  system_time = 2,
  gps_raw_int = 24,
  attitude = 30,
  attitude_quaternion = 31,
  global_position_int = 33,
  command_int = 75,
  command_long = 76,
  command_ack = 77,
  timesync = 111,
  gps2_raw = 124,
  statustext = 253,
  camera_information = 259,
  camera_settings = 260,
  storage_information = 261,
  camera_capture_status = 262,
  gimbal_device_attitude_status = 285,
};

inline constexpr std::uint8_t kAutopilot = 1;
inline constexpr std::uint8_t kFirstCamera = 100;
inline constexpr std::uint8_t kOnboardComputer = 191;
inline constexpr std::uint8_t kNotAnAutopilot = 8;         ///< MAV_AUTOPILOT_INVALID
inline constexpr std::uint16_t kSetMessageInterval = 511;  ///< MAV_CMD_SET_MESSAGE_INTERVAL

struct Message {
  Kind kind = Kind::heartbeat;
  std::uint8_t system = 0;
  std::uint8_t component = 0;
  std::array<char, 255> payload = {};  ///< Zero beyond what was sent.

  template <class Value>
  Value get(std::size_t offset) const {
    Value value{};
    std::memcpy(&value, &payload[offset], sizeof value);
    return value;
  }
  template <class Value>
  void set(std::size_t offset, Value value) {
    std::memcpy(&payload[offset], &value, sizeof value);
  }
  /// Cuts the text to the field's size.
  void set_text(std::size_t offset, std::size_t size, std::string_view text) {
    text.copy(&payload[offset], size);
  }
};

/// Finds the messages above in a stream of bytes, among others and among noise. It reads MAVLink 2,
/// signed or not, and MAVLink 1, with which many autopilots begin. Signatures are not verified.
class Parser {
 public:
  void add(std::string_view bytes);
  std::optional<Message> next();

 private:
  std::string bytes_;
  std::size_t done_ = 0;
};

/// As MAVLink 2.
std::string encode(const Message& message, std::uint8_t sequence);

/// From the onboard computer of `system`.
Message heartbeat(std::uint8_t system);
Message rate_request(std::uint8_t system, Kind kind, float rate_hz);

}  // namespace swathe::hal::mavlink
