#include "firmware/autopilot/mavlink_camera.hpp"

#include <algorithm>

namespace swathe::firmware {
namespace {

namespace mavlink = hal::mavlink;

/// The message that a command asks for, in the newer way or the older.
std::optional<mavlink::Kind> requested_kind(const mavlink::Command& command) {
  using enum mavlink::CommandId;
  using Kind = mavlink::Kind;
  if (command.id == request_camera_information) return Kind::camera_information;
  if (command.id == request_camera_settings) return Kind::camera_settings;
  if (command.id == request_storage_information) return Kind::storage_information;
  if (command.id == request_capture_status) return Kind::camera_capture_status;
  const float id = command.param(1);
  if (command.id != request_message || !(id >= 0 && id < 0x1p24F)) return {};
  return Kind{static_cast<std::uint32_t>(id)};
}

std::uint32_t wrapped_ms(double seconds) {
  return static_cast<std::uint32_t>(std::llround(1000 * seconds));
}

}  // namespace

bool MavlinkCamera::is_addressed(const mavlink::Command& command, std::uint8_t system) const {
  // These may also name a camera in their first parameter. Ids up to 6 are the autopilot's own.
  const bool names_camera =
      command.id == mavlink::CommandId::image_start || command.id == mavlink::CommandId::image_stop;
  if (names_camera && command.param(1) > 6 && command.param(1) != static_cast<float>(component()))
    return false;
  return (command.target_system == 0 || command.target_system == system) &&
         (command.target_component == 0 || command.target_component == component());
}

void MavlinkCamera::answer(const Message& request, const hal::VehicleState& vehicle, double now_s,
                           PlanTrigger& trigger, std::vector<Message>& out) {
  using mavlink::Result;
  const auto command = mavlink::Command::of(request);
  if (!is_addressed(command, vehicle.system)) return;
  std::optional<Result> result = trigger.obey(command, vehicle, now_s);
  std::optional<Kind> wanted = requested_kind(command);
  if (command.id == mavlink::CommandId::set_camera_mode) {
    const float mode = command.param(2);
    const bool is_known = mode == 0 || mode == 1 || mode == 2;
    if (is_known) mode_ = static_cast<std::uint8_t>(mode);
    result = is_known ? Result::accepted : Result::denied;
    wanted = Kind::camera_settings;
  }
  const auto reply = wanted ? compose(*wanted, vehicle.system, now_s) : std::nullopt;
  if (reply && !result) result = Result::accepted;
  // A refusal of what was sent to everyone could be taken for the autopilot's.
  if (!result && command.target_component == 0) return;

  Message acknowledgement{Kind::command_ack, vehicle.system, component()};
  acknowledgement.set(0, command.id);
  acknowledgement.set(2, result.value_or(wanted ? Result::denied : Result::unsupported));
  acknowledgement.set(8, request.system);
  acknowledgement.set(9, request.component);
  out.push_back(acknowledgement);
  if (reply) out.push_back(*reply);
}

void MavlinkCamera::report(std::uint8_t system, bool is_capturing, double now_s,
                           std::vector<Message>& out) {
  if (now_s - heartbeat_s_ >= 1) {
    heartbeat_s_ = now_s;
    Message& heartbeat = out.emplace_back(mavlink::heartbeat(system));
    heartbeat.component = component();
    heartbeat.set(4, mavlink::kCameraType);
  }
  if (is_capturing == capturing_since_s_.has_value()) return;
  capturing_since_s_ = is_capturing ? std::optional(now_s) : std::nullopt;
  // MAVSDK tells its user of neither until it has both.
  for (const Kind kind : {Kind::camera_capture_status, Kind::storage_information})
    out.push_back(compose(kind, system, now_s).value());
}

std::optional<mavlink::Message> MavlinkCamera::compose(Kind kind, std::uint8_t system,
                                                       double now_s) const {
  Message message{kind, system, component()};
  message.set(0, wrapped_ms(now_s));
  if (kind == Kind::camera_information) {
    fill_information(message);
  } else if (kind == Kind::camera_settings) {
    message.set(4, mode_);
    for (const std::size_t zoom_and_focus : {5, 9}) message.set<float>(zoom_and_focus, NAN);
  } else if (kind == Kind::storage_information) {
    fill_storage(message);
  } else if (kind == Kind::camera_capture_status) {
    fill_capture_status(message, now_s);
  } else {
    return {};
  }
  return message;
}

void MavlinkCamera::fill_information(Message& message) const {
  // CAMERA_CAP_FLAGS: video, images, modes, and either kind of capture in either mode.
  constexpr std::uint32_t kCapabilities = 0b11111;
  const auto size = [](std::size_t count) {
    return static_cast<std::uint16_t>(std::min<std::size_t>(count, UINT16_MAX));
  };
  for (const std::size_t lens_and_sensor : {8, 12, 16}) message.set<float>(lens_and_sensor, NAN);
  message.set(20, kCapabilities);
  message.set(24, size(description_.samples));
  message.set(26, size(description_.bands));
  message.set_text(30, 31, "Swathe");
  message.set_text(62, 31, description_.vehicle);
}

void MavlinkCamera::fill_storage(Message& message) const {
  constexpr std::uint8_t kReady = 2;        // STORAGE_STATUS; 0 is missing.
  constexpr std::uint8_t kOtherType = 254;  // STORAGE_TYPE
  const auto [total_mib, free_mib] = storage_.value_or(Storage{});
  message.set(4, total_mib);
  message.set(8, total_mib - free_mib);
  message.set(12, free_mib);
  message.set<std::uint8_t>(24, 1);  // This is the first storage,
  message.set<std::uint8_t>(25, 1);  // of one.
  message.set<std::uint8_t>(26, storage_ ? kReady : 0);
  message.set(27, kOtherType);
}

/// Lines come without a break, so capture shows as video however it was started.
void MavlinkCamera::fill_capture_status(Message& message, double now_s) const {
  message.set(8, wrapped_ms(now_s - capturing_since_s_.value_or(now_s)));
  message.set(12, storage_.value_or(Storage{}).free_mib);
  message.set<std::uint8_t>(17, capturing_since_s_ ? 1 : 0);
}

}  // namespace swathe::firmware
