#include "sim/survey_triggers.hpp"

namespace swathe::sim {
namespace {

namespace mavlink = hal::mavlink;

mavlink::Message autopilot_command(const mavlink::Command& command) {
  mavlink::Message message{mavlink::Kind::command_long, 1, mavlink::kAutopilot};
  message.set(0, command.params);
  message.set(28, command.id);
  message.set(30, command.target_system);
  message.set(31, command.target_component);
  return message;
}

}  // namespace

std::vector<mavlink::Message> SurveyTriggers::hear(const Message& message) {
  using mavlink::Kind;
  constexpr std::uint32_t kTakesPictures = 2;  // CAMERA_CAP_FLAGS_CAPTURE_IMAGE
  if (manner_ != Manner::ardupilot || message.component != mavlink::kFirstCamera) return {};
  if (message.kind == Kind::camera_information)
    has_camera_ = (message.get<std::uint32_t>(20) & kTakesPictures) != 0;
  const bool is_camera =
      message.kind == Kind::heartbeat && message.get<std::uint8_t>(4) == mavlink::kCameraType;
  if (has_camera_ || !is_camera) return {};
  return {autopilot_command({mavlink::CommandId::request_message,
                             {static_cast<float>(Kind::camera_information)},
                             message.system,
                             message.component})};
}

std::vector<mavlink::Message> SurveyTriggers::advance(const Survey::State& state) {
  std::vector<Message> out;
  const bool is_on_strip = state.phase == Survey::Phase::strip;
  const bool is_at_an_end = is_on_strip != is_on_strip_;
  is_on_strip_ = is_on_strip;
  if (is_at_an_end && manner_ == Manner::px4) {
    const auto distance_m = static_cast<float>(is_on_strip ? distance_m_ : 0);
    out.push_back(autopilot_command({mavlink::CommandId::trigger_distance, {distance_m, 0, 1}, 1}));
  }
  if (is_at_an_end || (is_on_strip && state.along_m - last_picture_m_ >= distance_m_)) {
    last_picture_m_ = state.along_m;
    take_picture(out);
  }
  return out;
}

void SurveyTriggers::take_picture(std::vector<Message>& out) {
  using enum mavlink::CommandId;
  const auto number = static_cast<float>(++pictures_);
  if (manner_ == Manner::px4) {
    out.push_back(autopilot_command({image_start, {0, 0, 1, number}, 1, mavlink::kFirstCamera}));
    out.push_back(autopilot_command({digicam_control, {0, 0, 0, 0, 1}, 0, mavlink::kFirstCamera}));
  } else if (has_camera_) {
    out.push_back(autopilot_command({image_start, {0, 0, 1, number}}));
  }
}

}  // namespace swathe::sim
