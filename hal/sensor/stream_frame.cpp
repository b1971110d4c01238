#include "hal/sensor/stream_frame.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include <zlib.h>

namespace swathe::hal {
namespace {

constexpr std::uint32_t kHasPose = 1;
constexpr std::uint32_t kStalePose = 2;
constexpr std::uint32_t kEnd = 4;

struct Header {
  std::array<char, 4> magic;
  std::uint32_t flags;
  std::uint64_t sequence;
  std::int64_t age_ns;
  double latitude_deg;
  double longitude_deg;
  float altitude_m;
  float roll_rad;
  float pitch_rad;
  float yaw_rad;
  std::uint32_t samples;
  std::uint16_t bands;
  std::uint8_t type;
  std::uint8_t orientation;
};
static_assert(sizeof(Header) == kStreamHeaderBytes);

/// Of all but the last four bytes, where it belongs.
std::uint32_t checksum_of(std::span<const std::byte> frame) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(frame.data()), frame.size() - 4);
}

bool is_possible(const Pose& pose) {
  return std::abs(pose.latitude_deg) <= 90 && std::abs(pose.longitude_deg) <= 360 &&
         std::isfinite(pose.altitude_m + pose.roll_rad + pose.pitch_rad + pose.yaw_rad);
}

}  // namespace

void seal_stream_frame(const StreamFrame& frame, std::span<std::byte> bytes) {
  const Pose pose = frame.pose.value_or(Pose{});
  Header header{
      {},
      (frame.pose ? kHasPose : 0) | (pose.stale ? kStalePose : 0) | (frame.is_end ? kEnd : 0),
      frame.sequence,
      frame.age.count(),
      pose.latitude_deg,
      pose.longitude_deg,
      pose.altitude_m,
      pose.roll_rad,
      pose.pitch_rad,
      pose.yaw_rad,
      static_cast<std::uint32_t>(frame.format.samples),
      static_cast<std::uint16_t>(frame.format.bands),
      static_cast<std::uint8_t>(frame.format.type),
      static_cast<std::uint8_t>(frame.format.orientation)};
  std::ranges::copy(kStreamMagic, header.magic.begin());
  std::memcpy(bytes.data(), &header, sizeof header);
  const std::uint32_t checksum = checksum_of(bytes);
  std::memcpy(bytes.last(sizeof checksum).data(), &checksum, sizeof checksum);
}

std::optional<StreamFrame> read_stream_header(std::span<const std::byte> bytes) {
  if (bytes.size() < kStreamHeaderBytes) return std::nullopt;
  Header header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  if (!std::ranges::equal(header.magic, kStreamMagic) ||
      header.type > static_cast<std::uint8_t>(SampleType::mono12packed) || header.orientation > 1) {
    return std::nullopt;
  }
  StreamFrame frame{.format = {header.samples, header.bands, static_cast<SampleType>(header.type),
                               static_cast<Orientation>(header.orientation)},
                    .sequence = header.sequence,
                    .age = std::chrono::nanoseconds(header.age_ns),
                    .is_end = (header.flags & kEnd) != 0};
  const Pose pose{header.latitude_deg,
                  header.longitude_deg,
                  header.altitude_m,
                  header.roll_rad,
                  header.pitch_rad,
                  header.yaw_rad,
                  (header.flags & kStalePose) != 0};
  if ((header.flags & kHasPose) != 0 && is_possible(pose)) frame.pose = pose;
  return frame;
}

std::optional<StreamFrame> open_stream_frame(std::span<const std::byte> bytes) {
  if (bytes.size() < kStreamFrameExtraBytes) return std::nullopt;
  std::uint32_t checksum = 0;
  std::memcpy(&checksum, bytes.last(sizeof checksum).data(), sizeof checksum);
  return checksum == checksum_of(bytes) ? read_stream_header(bytes) : std::nullopt;
}

}  // namespace swathe::hal
