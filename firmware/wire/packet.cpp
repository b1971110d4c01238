#include "firmware/wire/packet.hpp"

#include <zlib.h>

#include "firmware/wire/limits.hpp"
#include "firmware/wire/wire.pb.h"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using kernels::require;

constexpr std::size_t kChecksumBytes = 4;

std::string checksum_bytes(std::string_view bytes) {
  const std::uint32_t value = checksum(bytes);
  std::string little_endian;
  for (std::size_t i = 0; i < kChecksumBytes; ++i) little_endian += char(value >> (8 * i));
  return little_endian;
}

template <class... Parts>
void expect(bool condition, Fault fault, const Parts&... parts) {
  if (!condition) throw BadPacket(fault, kernels::join_text(parts...));
}

void check_size(std::size_t bytes, std::size_t most_bytes) {
  expect(bytes <= most_bytes, Fault::oversized, "the packet has ", bytes, " bytes; the limit is ",
         most_bytes);
}

void check_vehicle(const std::string& name) {
  require(name.size() <= kMostVehicleNameBytes, "the vehicle's name has ", name.size(),
          " bytes; the limit is ", kMostVehicleNameBytes);
}

}  // namespace

std::string encode_packet(const Packet& packet) {
  const Envelope& envelope = packet.envelope;
  check_vehicle(envelope.vehicle);
  wire::Packet proto;
  proto.set_vehicle(envelope.vehicle);
  proto.set_flight(envelope.flight);
  proto.set_sequence(envelope.sequence);
  proto.set_priority(static_cast<std::uint32_t>(envelope.priority));
  proto.set_model_id(envelope.model_id);
  proto.set_tier(envelope.tier);
  proto.set_fragment(envelope.fragment);
  proto.set_last_fragment(envelope.last_fragment);
  proto.set_payload(packet.payload);
  return proto.SerializeAsString();
}

std::string seal(const Packet& packet) {
  std::string bytes = char{kProtocolVersion} + encode_packet(packet);
  bytes += checksum_bytes(bytes);
  check_size(bytes.size(), kMostPacketBytes);
  return bytes;
}

bool has_right_checksum(std::string_view bytes) {
  return bytes.size() > kChecksumBytes &&
         bytes.ends_with(checksum_bytes(bytes.substr(0, bytes.size() - kChecksumBytes)));
}

Packet unseal(std::string_view bytes, std::size_t most_bytes) {
  check_size(bytes.size(), most_bytes);
  expect(bytes.size() > kChecksumBytes, Fault::damaged, "the packet is damaged: it has ",
         bytes.size(), " bytes");
  const std::string_view body = bytes.substr(0, bytes.size() - kChecksumBytes);
  expect(has_right_checksum(bytes), Fault::damaged, "the packet is damaged: its checksum is wrong");
  const auto version = static_cast<std::uint8_t>(body.front());
  expect(version == kProtocolVersion, Fault::other_version, "the packet has protocol version ",
         version, "; this program speaks version ", kProtocolVersion);

  wire::Packet proto;
  require(proto.ParseFromArray(body.data() + 1, static_cast<int>(body.size() - 1)),
          "the packet's envelope is malformed");
  check_vehicle(proto.vehicle());
  require(proto.fragment() <= proto.last_fragment(), "the packet is fragment ", proto.fragment(),
          " of a message whose last is ", proto.last_fragment());
  require(proto.sequence() < kMostSequence, "the packet's sequence number is ", proto.sequence(),
          "; the limit is ", kMostSequence - 1);
  return {{.vehicle = proto.vehicle(),
           .flight = proto.flight(),
           .sequence = proto.sequence(),
           .priority = static_cast<Priority>(proto.priority()),
           .model_id = proto.model_id(),
           .tier = proto.tier(),
           .fragment = proto.fragment(),
           .last_fragment = proto.last_fragment()},
          std::move(*proto.mutable_payload())};
}

std::uint32_t checksum(std::string_view bytes) {
  return static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::string flight_name(std::uint64_t flight) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string name;
  for (int shift = 60; shift >= 0; shift -= 4) name += kDigits[(flight >> shift) & 15U];
  return name;
}

}  // namespace swathe::firmware
