#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "firmware/wire/packet.hpp"

namespace swathe::firmware {

/// Into how many packets of at most `packet_bytes` a whole message must be cut.
std::uint32_t count_fragments(const Packet& whole, std::size_t packet_bytes);

/// The sealed packet. Where the cuts fall depends only on the message and on `count`.
std::string seal_fragment(const Packet& whole, std::uint32_t index, std::uint32_t count);

/// Joins fragments that come in any order, and more than once.
class Reassembler {
 public:
  /// Beyond `most_bytes` it forgets the messages of which it has heard least recently.
  explicit Reassembler(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  /// The whole message, if this packet completes it or is one. Throws std::invalid_argument if it
  /// would be too large.
  std::optional<Packet> add(Packet packet);

 private:
  using Key = std::tuple<std::string, std::uint64_t, std::uint64_t, std::uint32_t>;

  struct Partial {
    std::map<std::uint32_t, std::string> pieces;
    std::size_t payload_bytes = 0;
    std::uint64_t heard = 0;
  };

  Partial take(const Key& key);

  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::uint64_t ticks_ = 0;
  std::map<Key, Partial> partials_;
  std::map<std::uint64_t, Key> by_age_;
};

}  // namespace swathe::firmware
