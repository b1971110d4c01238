#include "ground/simulation/heard_messages.hpp"

#include <algorithm>

#include "kernels/core/require.hpp"

namespace swathe::ground {

void HeardMessages::add(const firmware::Packet& packet, double seconds) {
  const std::uint64_t flight = packet.envelope.flight;
  const firmware::AnyMessage message = firmware::decode_any_message(packet.payload);
  if (const auto* event = std::get_if<firmware::Event>(&message)) {
    if (!event_ids_.emplace(flight, packet.envelope.sequence).second) return;
    events_.push_back({seconds, event->kind, event->reason, event->text});
  } else if (const auto* block = std::get_if<firmware::PixelBlock>(&message)) {
    blocks_.emplace(flight, block->first_line, block->first_sample);
  } else if (const auto* end = std::get_if<firmware::FlightEnd>(&message)) {
    accounts_[flight] = *end;
    ended_.insert(flight);
  } else if (const auto* health = std::get_if<firmware::Health>(&message);
             health != nullptr && !ended_.contains(flight)) {
    accounts_[flight] = {health->lines_seen, health->lines_lost, health->lines_paused};
  }
}

void HeardMessages::add(const hal::Condition& trouble_of_station, double seconds) {
  const auto& [part, state, reason, text] = trouble_of_station;
  events_.push_back({seconds, kernels::join_text(part, "_", to_string(state)), reason, text});
}

void HeardMessages::report(sim::Findings& findings) const {
  findings.events = events_;
  findings.measures["fault_events"] =
      static_cast<double>(std::ranges::count_if(events_, &sim::HeardEvent::is_fault));
  if (!blocks_.empty()) findings.measures["blocks"] = static_cast<double>(blocks_.size());
  double& lost = findings.measures["lines_lost"];
  double& paused = findings.measures["lines_paused"];
  for (const auto& [flight, account] : accounts_) {
    lost += static_cast<double>(account.lines_lost);
    paused += static_cast<double>(account.lines_paused);
  }
}

}  // namespace swathe::ground
