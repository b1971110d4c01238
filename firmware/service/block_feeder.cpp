#include "firmware/service/block_feeder.hpp"

#include <algorithm>

#include "firmware/service/service_event.hpp"

namespace swathe::firmware {

BlockFeeder::BlockFeeder(const config::BlockRules& rules,
                         const std::vector<pipeline::LegendEntry>& legend,
                         const DownlinkOptions& downlink)
    : rules_(rules),
      ranking_(rules, legend),
      supply_bytes_(
          std::min<std::uint64_t>(downlink.quota_bytes / 2, 2 * downlink.sender.window_bytes())) {}

std::vector<OutboxEntry> BlockFeeder::advance(std::list<Capture>& captures, const Outbox& outbox) {
  if (rules_.most_mib == 0) return {};
  queues_.remove_if([&](const BlockQueue& queue) {
    return std::ranges::none_of(captures, [&](const Capture& capture) {
      return capture.id() == queue.capture().id() && capture.state() == Capture::State::mapped;
    });
  });
  Capture* best = nullptr;
  BlockQueue* best_queue = nullptr;
  for (Capture& capture : captures) {
    if (capture.state() != Capture::State::mapped) continue;
    try {
      kernels::require(outbox.knows(capture.id()), "the outbox no longer knows its flight");
      auto queue = std::ranges::find(queues_, capture.id(),
                                     [](const BlockQueue& each) { return each.capture().id(); });
      if (queue == queues_.end()) queue = queues_.emplace(queues_.end(), capture, rules_, ranking_);
      if (queue->empty()) {
        capture.set_state(Capture::State::sent);
        return {capture_event(capture, "blocks", queue->summary())};
      }
      if (best_queue != nullptr && queue->best_rank() <= best_queue->best_rank()) continue;
      best = &capture;
      best_queue = &*queue;
    } catch (const std::exception& fault) {
      capture.give_up();
      return {capture_event(capture, "failed",
                            kernels::join_text("its blocks cannot be sent: ", fault.what()))};
    }
  }
  if (best == nullptr || outbox.bytes() >= supply_bytes_) return {};
  try {
    return best_queue->take();
  } catch (const std::exception& fault) {
    best->give_up();
    return {capture_event(*best, "failed",
                          kernels::join_text("its blocks cannot be sent: ", fault.what()))};
  }
}

}  // namespace swathe::firmware
