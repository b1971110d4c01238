#include "ground/station/uplink.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

constexpr std::size_t kMostVehicles = 4096;
// Acknowledgements of the downlink wait behind a command's packets, so those are few and small.
constexpr std::size_t kWindowPackets = 32;
constexpr std::size_t kLargestPacketBytes = 4096;
constexpr std::chrono::seconds kResendAfter{5};

}  // namespace

Uplink::Uplink(const std::filesystem::path& station_folder, hal::StationLink& link,
               std::function<void(std::string_view)> warn)
    : queue_(station_folder), link_(link), warn_(std::move(warn)) {}

void Uplink::hear(const std::string& vehicle, const std::string& peer) {
  if (!link_.can_reply()) return;
  if (routes_.size() >= kMostVehicles && !routes_.contains(vehicle)) routes_.erase(routes_.begin());
  Route& route = routes_[vehicle];
  if (std::exchange(route.peer, peer) == peer) return;
  if (route.window) route.window->start_over();
  look_due_ = {};
}

void Uplink::take(const firmware::Envelope& envelope, const firmware::AnyMessage& message) {
  const auto found = routes_.find(envelope.vehicle);
  if (found == routes_.end() || envelope.priority != firmware::Priority::event) return;
  Route& route = found->second;
  if (const auto* health = std::get_if<firmware::Health>(&message)) {
    route.packet_bytes = std::clamp<std::size_t>(
        health->packet_bytes, firmware::kLeastLinkPacketBytes, kLargestPacketBytes);
  } else if (const auto* result = std::get_if<firmware::CommandResult>(&message)) {
    queue_.note_result(*result);
    if (route.window) route.window->acknowledge(0, {{result->id}});
  } else if (const auto* ack = std::get_if<firmware::Ack>(&message);
             ack != nullptr && route.window) {
    route.window->acknowledge(envelope.flight, *ack);
  }
}

void Uplink::advance(std::chrono::nanoseconds now) {
  for (auto& [vehicle, route] : routes_) {
    if (!route.window || !route.window->empty()) continue;
    queue_.note_delivered(route.command);
    route.window.reset();
    look_due_ = {};
  }
  if (active() && now >= look_due_) {
    look_at_queue();
    look_due_ = now + kInterval;
  }
  for (auto& [vehicle, route] : routes_) {
    if (!route.window) continue;
    firmware::SendWindow& window = *route.window;
    window.review(now);
    for (; window.next_priority() && !window.full(); window.sent(now))
      link_.reply(route.peer, window.next());
  }
}

void Uplink::look_at_queue() {
  const std::vector<std::uint64_t> ids = queue_.queued();
  const auto is_gone = [&ids](std::uint64_t id) { return !std::ranges::binary_search(ids, id); };
  std::erase_if(vehicles_, [&](const auto& entry) { return is_gone(entry.first); });
  for (auto& [vehicle, route] : routes_) {
    if (is_gone(route.command)) route.window.reset();
  }
  for (const std::uint64_t id : ids) {
    try {
      begin(id);
    } catch (const std::invalid_argument& fault) {
      vehicles_[id].reset();
      warn_(kernels::join_text("passed over command ", id, ": ", fault.what()));
    }
  }
}

/// Does nothing unless its vehicle is known and free.
void Uplink::begin(std::uint64_t id) {
  if (!vehicles_.contains(id)) vehicles_.emplace(id, queue_.read(id).envelope.vehicle);
  const std::optional<std::string>& vehicle = vehicles_.at(id);
  const auto found = vehicle ? routes_.find(*vehicle) : routes_.end();
  if (found == routes_.end() || found->second.window) return;
  Route& route = found->second;
  firmware::Packet packet = queue_.read(id);
  route.command = id;
  route.window
      .emplace(firmware::SendWindow::Options{route.packet_bytes,
                                             kWindowPackets * route.packet_bytes, kResendAfter})
      .add(std::move(packet));
}

}  // namespace swathe::ground
