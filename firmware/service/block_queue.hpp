#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "firmware/outbox/entry.hpp"
#include "firmware/service/block_ranking.hpp"
#include "firmware/service/capture_store.hpp"
#include "firmware/wire/pixel_request.hpp"

namespace swathe::firmware {

/// The blocks of one mapped capture that are still to be sent, the best first. They are read from
/// the recording only when their turn comes.
class BlockQueue {
 public:
  BlockQueue(Capture capture, const config::BlockRules& rules, const BlockRanking& ranking);

  const Capture& capture() const { return capture_; }
  bool empty() const { return waiting_.empty(); }
  const BlockRanking::Rank& best_rank() const { return waiting_.back().rank; }

  /// The best block's messages, as one group. Nothing, and the queue is emptied, if it would take
  /// the capture beyond its bytes. Throws if the block cannot be read, and then passes over it.
  std::vector<OutboxEntry> take();

  /// What was sent and what was left, for people.
  std::string summary() const;

 private:
  struct Waiting {
    BlockRanking::Rank rank;
    std::size_t index = 0;
    hal::Crop window;
  };

  Capture capture_;
  PixelRequest request_;
  std::uint64_t most_bytes_;
  std::vector<Waiting> waiting_;  ///< The best last.
  std::size_t blocks_ = 0;
  std::size_t skipped_ = 0;
  std::size_t sent_ = 0;
  std::uint64_t sent_bytes_ = 0;
};

}  // namespace swathe::firmware
