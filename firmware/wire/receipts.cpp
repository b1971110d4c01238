#include "firmware/wire/receipts.hpp"

#include <utility>

#include "firmware/wire/limits.hpp"

namespace swathe::firmware {

std::vector<std::string> seal_receipts(const std::string& vehicle, std::uint64_t flight,
                                       const Ack& ack) {
  // The most that the flag and the lists' tags and lengths take, and those around one fragment.
  constexpr std::size_t kListBytes = 14;
  constexpr std::size_t kFragmentBytes = 7;
  const Envelope envelope{vehicle, flight};
  const std::size_t room = kLeastLinkPacketBytes - seal({envelope, {}}).size() - kListBytes;

  std::vector<std::string> packets;
  Ack part;
  std::size_t used = 0;
  const auto flush = [&] {
    part.wants_preamble = ack.wants_preamble;
    packets.push_back(seal({envelope, encode_message(std::exchange(part, {}))}));
    used = 0;
  };
  const auto make_room = [&](std::uint64_t number, std::size_t bytes) {
    for (++bytes; number >= 128; number >>= 7U) ++bytes;
    if (used + bytes > room) flush();
    used += bytes;
  };
  for (const Ack::Fragment& fragment : ack.fragments) {
    make_room(fragment.sequence, kFragmentBytes);
    part.fragments.push_back(fragment);
  }
  for (const std::uint64_t sequence : ack.sequences) {
    make_room(sequence, 0);
    part.sequences.push_back(sequence);
  }
  if (used > 0) flush();
  return packets;
}

}  // namespace swathe::firmware
