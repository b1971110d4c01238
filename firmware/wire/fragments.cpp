#include "firmware/wire/fragments.hpp"

#include <utility>

#include "firmware/wire/limits.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

/// The two fragment numbers and the payload's length, each with its tag.
constexpr std::size_t kMostFragmentFieldBytes = 12;
/// Roughly what a piece and a partial message take in memory, beyond their bytes.
constexpr std::size_t kPieceCostBytes = 96;
constexpr std::size_t kPartialCostBytes = 512;

}  // namespace

std::uint32_t count_fragments(const Packet& whole, std::size_t packet_bytes) {
  const std::size_t room =
      packet_bytes - seal({whole.envelope, {}}).size() - kMostFragmentFieldBytes;
  return whole.payload.empty() ? 1
                               : static_cast<std::uint32_t>((whole.payload.size() - 1) / room + 1);
}

std::string seal_fragment(const Packet& whole, std::uint32_t index, std::uint32_t count) {
  const auto cut = [&](std::uint64_t at) { return whole.payload.size() * at / count; };
  Packet fragment{whole.envelope, whole.payload.substr(cut(index), cut(index + 1) - cut(index))};
  fragment.envelope.fragment = index;
  fragment.envelope.last_fragment = count - 1;
  return seal(fragment);
}

std::optional<Packet> Reassembler::add(Packet packet) {
  Envelope& envelope = packet.envelope;
  if (envelope.last_fragment == 0) return packet;
  const Key key{envelope.vehicle, envelope.flight, envelope.sequence, envelope.last_fragment};
  Partial partial = take(key);
  const std::size_t piece_bytes = packet.payload.size();
  if (partial.pieces.emplace(envelope.fragment, std::exchange(packet.payload, {})).second) {
    partial.payload_bytes += piece_bytes;
  }
  if (partial.payload_bytes > kMostPacketBytes) {
    throw BadPacket(Fault::oversized, kernels::join_text("the message's fragments have more than ",
                                                         kMostPacketBytes, " bytes, the limit"));
  }
  if (partial.pieces.size() > envelope.last_fragment) {
    packet.payload.reserve(partial.payload_bytes);
    for (const auto& [index, piece] : partial.pieces) packet.payload += piece;
    envelope.fragment = envelope.last_fragment = 0;
    return packet;
  }

  partial.heard = ++ticks_;
  bytes_ += kPartialCostBytes + partial.payload_bytes + kPieceCostBytes * partial.pieces.size();
  by_age_.emplace(partial.heard, key);
  partials_.emplace(key, std::move(partial));
  while (bytes_ > most_bytes_) take(Key(by_age_.begin()->second));
  return {};
}

Reassembler::Partial Reassembler::take(const Key& key) {
  auto entry = partials_.extract(key);
  if (entry.empty()) return {};
  Partial& partial = entry.mapped();
  by_age_.erase(partial.heard);
  bytes_ -= kPartialCostBytes + partial.payload_bytes + kPieceCostBytes * partial.pieces.size();
  return std::move(partial);
}

}  // namespace swathe::firmware
