#include "hal/pose/mavlink.hpp"

#include <algorithm>

namespace swathe::hal::mavlink {
namespace {

constexpr char kStart1 = '\xFE';
constexpr char kStart2 = '\xFD';
constexpr std::size_t kHeaderBytes1 = 6;
constexpr std::size_t kHeaderBytes2 = 10;
constexpr std::size_t kChecksumBytes = 2;
constexpr unsigned kSignedFlag = 1;

/// The byte that stands for a message's layout in its checksum; nothing for other messages.
std::optional<std::uint8_t> layout_byte(unsigned id) {
  constexpr auto kLayouts =
      std::to_array<std::pair<Kind, std::uint8_t>>({{Kind::heartbeat, 50},
                                                    {Kind::system_time, 137},
                                                    {Kind::gps_raw_int, 24},
                                                    {Kind::attitude, 39},
                                                    {Kind::attitude_quaternion, 246},
                                                    {Kind::global_position_int, 104},
                                                    {Kind::command_int, 158},
                                                    {Kind::command_long, 152},
                                                    {Kind::command_ack, 143},
                                                    {Kind::timesync, 34},
                                                    {Kind::gps2_raw, 87},
                                                    {Kind::statustext, 83},
                                                    {Kind::camera_information, 92},
                                                    {Kind::camera_settings, 146},
                                                    {Kind::storage_information, 179},
                                                    {Kind::camera_capture_status, 12},
                                                    {Kind::gimbal_device_attitude_status, 137}});
  for (const auto& [kind, byte] : kLayouts) {
    if (static_cast<unsigned>(kind) == id) return byte;
  }
  return std::nullopt;
}

/// CRC-16/MCRF4XX of a frame after its start byte, and then of its layout byte.
unsigned checksum(std::string_view frame, std::uint8_t layout) {
  unsigned sum = 0xFFFF;
  const auto add = [&sum](std::uint8_t byte) {
    sum ^= byte;
    for (int bit = 0; bit < 8; ++bit) sum = sum >> 1U ^ ((sum & 1U) != 0 ? 0x8408U : 0U);
  };
  for (const char byte : frame.substr(1)) add(byte);
  add(layout);
  return sum;
}

}  // namespace

void Parser::add(std::string_view bytes) {
  bytes_.erase(0, done_).append(bytes);
  done_ = 0;
}

// Only a checksum shows that a start byte is one, so anything else is passed a byte at a time.
std::optional<Message> Parser::next() {
  for (; done_ + kHeaderBytes2 <= bytes_.size(); ++done_) {
    const std::string_view rest = std::string_view(bytes_).substr(done_);
    if (rest[0] != kStart1 && rest[0] != kStart2) continue;
    const auto byte = [&](std::size_t at) -> unsigned { return std::uint8_t(rest[at]); };
    const bool first = rest[0] == kStart1;
    const unsigned id = first ? byte(5) : byte(7) | byte(8) << 8U | byte(9) << 16U;
    const std::optional<std::uint8_t> layout = layout_byte(id);
    if (!layout || (!first && byte(2) > kSignedFlag)) continue;

    const std::size_t header = first ? kHeaderBytes1 : kHeaderBytes2;
    const std::size_t end = header + byte(1);
    if (rest.size() < end + kChecksumBytes) break;
    if (checksum(rest.substr(0, end), *layout) != (byte(end) | byte(end + 1) << 8U)) continue;

    const std::size_t sender = first ? 3 : 5;
    Message message{static_cast<Kind>(id), std::uint8_t(byte(sender)),
                    std::uint8_t(byte(sender + 1))};
    std::ranges::copy(rest.substr(header, byte(1)), message.payload.begin());
    done_ += end + kChecksumBytes;
    return message;
  }
  return std::nullopt;
}

std::string encode(const Message& message, std::uint8_t sequence) {
  const std::string_view payload(message.payload.data(), message.payload.size());
  const std::size_t length = std::max<std::size_t>(payload.find_last_not_of('\0') + 1, 1);
  const auto id = static_cast<unsigned>(message.kind);
  std::string frame{kStart2,
                    char(length),
                    0,
                    0,
                    char(sequence),
                    char(message.system),
                    char(message.component),
                    char(id),
                    char(id >> 8U),
                    char(id >> 16U)};
  frame += payload.substr(0, length);
  const unsigned sum = checksum(frame, layout_byte(id).value());
  return frame + char(sum) + char(sum >> 8U);
}

Message heartbeat(std::uint8_t system) {
  Message message{Kind::heartbeat, system, kOnboardComputer};
  message.set<std::uint8_t>(4, 18);  // MAV_TYPE_ONBOARD_CONTROLLER
  message.set<std::uint8_t>(5, kNotAnAutopilot);
  message.set<std::uint8_t>(7, 4);  // MAV_STATE_ACTIVE
  message.set<std::uint8_t>(8, 3);  // The protocol's minor version.
  return message;
}

Message rate_request(std::uint8_t system, Kind kind, float rate_hz) {
  Message message{Kind::command_long, system, kOnboardComputer};
  message.set<float>(0, static_cast<float>(kind));
  message.set<float>(4, 1e6F / rate_hz);
  message.set<std::uint16_t>(28, kSetMessageInterval);
  message.set<std::uint8_t>(30, system);
  message.set<std::uint8_t>(31, kAutopilot);
  return message;
}

}  // namespace swathe::hal::mavlink
