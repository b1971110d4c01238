#include <array>

#include "firmware/wire/ccsds123_codec.hpp"
#include "firmware/wire/cube_codec.hpp"
#include "firmware/wire/fixes.hpp"
#include "firmware/wire/fragments.hpp"
#include "firmware/wire/label_codec.hpp"
#include "ground/station/product.hpp"
#include "tests/fuzz/target.hpp"

namespace swathe::fuzz {

using namespace firmware;

/// The input is a packet without its checksum.
void parse(std::string_view input) {
  const std::uint32_t crc = checksum(input);
  static Reassembler reassembler(1U << 20U);
  const std::optional<Packet> packet = reassembler.add(
      unseal(std::string(input).append(reinterpret_cast<const char*>(&crc), sizeof crc)));
  if (!packet) return;
  const Message message = decode_message(packet->payload);
  decode_message(encode_message(message));
  ground::decode_product(packet->envelope, decode_any_message(packet->payload));
  if (const auto* tile = std::get_if<ClassTile>(&message)) fix_each_line(*tile);
}

std::vector<std::string> seeds() {
  const std::string labels = encode_labels(kernels::Matrix<kernels::Label>(3, 4, 1));
  const std::string spectra = encode_spectra(kernels::Matrix<float>(2, 3, 0.5F));
  const std::array<std::uint16_t, 6> values{1, 50, 900, 7, 9, 65535};
  const std::string cube = encode_cube({3, 2}, std::as_bytes(std::span(values)), {2, 9});
  const hal::Pose pose{47, 8, 100};
  const std::vector<Message> messages{
      Manifest{4, 3, 3, 9, {}, {{"Oats", {1, 2, 3}}}, {"full"}, "UTM"},
      ClassTile{0, 3, 4, labels, {1}, {{0, {}, pose}, {2, {}, pose}}, 0.5F},
      FlightEnd{9, 1},
      Ack{{1, 2}, {{3, 1}}},
      Event{{}, 3, "tier", "power", "text"},
      Health{.lines_seen = 5, .power_w = 2.0F},
      Dropped{"quota", {{1, 2, 3, Priority::map, 0, 6}}},
      CommandResult{1, true, "done", Health{}},
      LayerTile{LayerTile::Layer::regions, 0, 3, 4, labels, 2, spectra},
      Codebook{3, {450, 550, 650}, spectra},
      Alert{1, 2, 3, 4, {}, {1, 2, 3}, Alert::Place{47, 8}},
      PixelPiece{1, 2, 0, cube, "ENVI", {0}},
      PixelPiece{
          1, 2, 0, "", "ENVI", {0}, encode_ccsds123({3, 2}, std::as_bytes(std::span(values)))}};
  std::vector<std::string> packets;
  for (const Message& message : messages) {
    packets.push_back(seal({{"kite", 1, 2}, encode_message(message)}));
  }
  packets.push_back(seal_fragment({{"kite", 1, 3}, encode_message(messages[0])}, 0, 2));
  for (std::string& packet : packets) packet.resize(packet.size() - sizeof(std::uint32_t));
  return packets;
}

}  // namespace swathe::fuzz
