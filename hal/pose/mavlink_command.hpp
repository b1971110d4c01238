#pragma once

#include <array>
#include <cstdint>

#include "hal/pose/mavlink.hpp"

namespace swathe::hal::mavlink {

/// Those of MAV_CMD that concern a camera.
enum class CommandId : std::uint16_t {
  digicam_control = 203,
  trigger_distance = 206,
  trigger_interval = 214,
  oblique_survey = 260,
  request_message = 512,
  request_camera_information = 521,
  request_camera_settings = 522,
  request_storage_information = 525,
  request_capture_status = 527,
  set_camera_mode = 530,
  image_start = 2000,
  image_stop = 2001,
  trigger_control = 2003,
  video_start = 2500,
  video_stop = 2501,
};

/// MAV_RESULT
enum class Result : std::uint8_t { accepted = 0, denied = 2, unsupported = 3 };

inline constexpr std::uint8_t kCameraType = 30;  ///< MAV_TYPE_CAMERA
inline constexpr std::uint8_t kArmedFlag = 128;  ///< Of a heartbeat's base mode.
inline constexpr std::size_t kStatusTextBytes = 50;

struct Command {
  CommandId id{};
  std::array<float, 5> params = {};  ///< MAVLink numbers them from 1.
  std::uint8_t target_system = 0;    ///< 0 is every one, as is the next.
  std::uint8_t target_component = 0;

  /// From a COMMAND_LONG or a COMMAND_INT.
  static Command of(const Message& message) {
    const float fifth = message.kind == Kind::command_int
                            ? static_cast<float>(message.get<std::int32_t>(16))
                            : message.get<float>(16);
    return {message.get<CommandId>(28),
            {message.get<float>(0), message.get<float>(4), message.get<float>(8),
             message.get<float>(12), fifth},
            message.get<std::uint8_t>(30),
            message.get<std::uint8_t>(31)};
  }

  float param(std::size_t number) const { return params.at(number - 1); }
};

}  // namespace swathe::hal::mavlink
