#include "firmware/autopilot/companion.hpp"

#include <stdexcept>

namespace swathe::firmware {
namespace {

std::optional<MavlinkCamera::Storage> storage_at(const std::filesystem::path& folder) {
  std::error_code unknown;
  const std::filesystem::space_info space = std::filesystem::space(folder, unknown);
  if (unknown) return {};
  return {{static_cast<float>(space.capacity >> 20U), static_cast<float>(space.available >> 20U)}};
}

}  // namespace

bool Companion::is_asked_for(const config::Mission& mission) {
  return mission.autopilot.camera || mission.autopilot.messages || mission.capture.any();
}

std::unique_ptr<Companion> Companion::open(const config::Mission& mission,
                                           const hal::SensorInfo& sensor, hal::PoseSource* pose) {
  if (!is_asked_for(mission)) return nullptr;
  auto* bus = dynamic_cast<hal::MavlinkBus*>(pose);
  if (bus == nullptr) throw std::logic_error("the poses do not come from an autopilot");
  return std::make_unique<Companion>(mission, sensor, *bus);
}

Companion::Companion(const config::Mission& mission, const hal::SensorInfo& sensor,
                     hal::MavlinkBus& bus)
    : bus_(bus),
      storage_(mission.recording.dir.empty() ? mission.storage.dir : mission.recording.dir),
      tells_pilot_(mission.autopilot.messages),
      policy_(mission.capture, mission.autopilot.camera) {
  if (mission.autopilot.camera) {
    const std::size_t component = hal::mavlink::kFirstCamera + mission.autopilot.camera_id - 1;
    camera_.emplace(MavlinkCamera::Description{static_cast<std::uint8_t>(component),
                                               mission.vehicle, sensor.format.samples,
                                               sensor.format.bands});
  }
  review(true);
  bus_.attach(this);
}

std::optional<CaptureHold> Companion::hold() const {
  const std::scoped_lock lock(mutex_);
  return policy_.hold();
}

void Companion::start_camera() {
  const std::scoped_lock lock(mutex_);
  policy_.trigger().start();
  policy_.decide(vehicle_, now_s_);
}

hal::Condition Companion::review(bool is_stopped) {
  // Asked here, since a disk that hangs must not hold up the poses.
  const std::optional<MavlinkCamera::Storage> storage =
      camera_ ? storage_at(storage_) : std::nullopt;
  const std::scoped_lock lock(mutex_);
  if (camera_) camera_->set_storage(storage);
  is_stopped_ = is_stopped;
  return policy_.condition();
}

void Companion::overhear(const OutboxEntry& entry) {
  if (!tells_pilot_ || entry.payload.empty() || entry.priority > Priority::alert) return;
  const AnyMessage message = decode_any_message(entry.payload);
  const std::scoped_lock lock(mutex_);
  messages_.note(message);
}

std::vector<hal::mavlink::Message> Companion::exchange(
    std::span<const hal::mavlink::Message> commands, const hal::VehicleState& vehicle,
    std::chrono::nanoseconds now) {
  const std::scoped_lock lock(mutex_);
  vehicle_ = vehicle;
  now_s_ = std::chrono::duration<double>(now).count();
  // Under a guessed system id, ArduPilot would go on waiting for a camera that is not there.
  const bool may_speak = vehicle.system != 0;
  std::vector<hal::mavlink::Message> out;
  policy_.trigger().advance(vehicle, now_s_);
  if (camera_ && may_speak) {
    for (const hal::mavlink::Message& command : commands)
      camera_->answer(command, vehicle, now_s_, policy_.trigger(), out);
  }
  policy_.decide(vehicle, now_s_);
  if (camera_ && may_speak)
    camera_->report(vehicle.system, !is_stopped_ && !policy_.hold(), now_s_, out);

  const bool can_be_heard = vehicle.contact == hal::VehicleState::Contact::heard;
  if (const auto text = can_be_heard ? messages_.take(now_s_) : std::nullopt) {
    hal::mavlink::Message message{hal::mavlink::Kind::statustext, vehicle.system,
                                  camera_ ? camera_->component() : hal::mavlink::kOnboardComputer};
    message.set(0, text->severity);
    message.set_text(1, hal::mavlink::kStatusTextBytes, text->words);
    out.push_back(message);
  }
  return out;
}

}  // namespace swathe::firmware
