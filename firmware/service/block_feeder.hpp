#pragma once

#include <cstdint>
#include <list>
#include <vector>

#include "firmware/downlink/downlink.hpp"
#include "firmware/service/block_queue.hpp"

namespace swathe::firmware {

/// Keeps the outbox supplied with the best blocks of all mapped captures. It keeps that supply
/// short, so that the outbox drops nothing, and a later capture's better blocks overtake.
class BlockFeeder {
 public:
  BlockFeeder(const config::BlockRules& rules, const std::vector<pipeline::LegendEntry>& legend,
              const DownlinkOptions& downlink);

  /// One block if the outbox has room, and any events.
  std::vector<OutboxEntry> advance(std::list<Capture>& captures, const Outbox& outbox);

 private:
  config::BlockRules rules_;
  BlockRanking ranking_;
  std::uint64_t supply_bytes_;
  std::list<BlockQueue> queues_;
};

}  // namespace swathe::firmware
