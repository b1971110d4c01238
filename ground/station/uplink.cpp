#include "ground/station/uplink.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

using kernels::join_text;

constexpr std::size_t kMostVehicles = 4096;
// Acknowledgements of the downlink wait behind a command's packets, so those are few and small.
constexpr std::size_t kWindowPackets = 32;
constexpr std::size_t kLargestPacketBytes = 4096;
constexpr std::chrono::seconds kResendAfter{5};
constexpr const char* kCommandsTopic = "commands";

}  // namespace

Uplink::Uplink(const std::filesystem::path& station_folder, hal::StationLink& link,
               Troubles& troubles)
    : queue_(station_folder), names_(station_folder), link_(link), troubles_(troubles) {}

Uplink::Vehicle& Uplink::vehicle_of(const std::string& name) {
  if (vehicles_.size() >= kMostVehicles && !vehicles_.contains(name))
    vehicles_.erase(vehicles_.begin());
  return vehicles_[name];
}

bool Uplink::hear(const Sender& sender, const firmware::Envelope& envelope,
                  std::chrono::nanoseconds now) {
  const std::string& name = envelope.vehicle;
  if (names_.claim(name, sender.key)) {
    if (link_.can_reply()) vehicle_of(name).route.hear(sender.peer, envelope.flight, now);
    return true;
  }
  std::string text = join_text(
      "a vehicle with the key ", sender.key, " uses the name ", hal::in_quotes(name),
      ", which belongs to another key. Its flights are kept, but it gets no commands. Give it a "
      "name of its own, or delete the name's line from ",
      names_.path().string());
  if (link_.can_reply()) vehicle_of(name).doubt = text;
  troubles_.hold("key of " + name, "wrong_key", std::move(text));
  return false;
}

void Uplink::take(const Sender& sender, const firmware::Envelope& envelope,
                  const firmware::AnyMessage& message) {
  const auto found = vehicles_.find(envelope.vehicle);
  if (found == vehicles_.end()) return;
  Vehicle& vehicle = found->second;
  const auto acknowledge = [&vehicle](std::uint64_t flight, const firmware::Ack& ack) {
    for (auto* transfer : vehicle.transfers()) {
      if (*transfer) (*transfer)->window.acknowledge(flight, ack);
    }
  };
  if (const auto* result = std::get_if<firmware::CommandResult>(&message)) {
    try {
      queue_.note_result(*result);
    } catch (const std::runtime_error& fault) {
      throw std::invalid_argument(fault.what());
    }
    acknowledge(0, {{result->id}});
  }
  const bool is_holder = sender.peer == vehicle.route.peer();
  if (const auto* health = std::get_if<firmware::Health>(&message)) {
    vehicle.route.note_health(sender.peer, envelope.flight);
    if (!is_holder && vehicle.route.has_namesake()) return;
    vehicle.packet_bytes = std::clamp<std::size_t>(
        health->packet_bytes, firmware::kLeastLinkPacketBytes, kLargestPacketBytes);
  } else if (std::holds_alternative<firmware::FlightEnd>(message)) {
    vehicle.route.note_end(sender.peer, envelope.flight);
  } else if (const auto* ack = std::get_if<firmware::Ack>(&message); ack != nullptr && is_holder) {
    acknowledge(envelope.flight, *ack);
  }
}

void Uplink::advance(std::chrono::nanoseconds now) {
  for (auto& [name, vehicle] : vehicles_) review_route(name, vehicle, now);
  try {
    update_files(now);
  } catch (const std::exception& fault) {
    troubles_.fail(kCommandsTopic, "keep track of commands", fault);
  }
  for (auto& [name, vehicle] : vehicles_) {
    for (auto* transfer : vehicle.transfers()) {
      if (!*transfer) continue;
      firmware::SendWindow& window = (*transfer)->window;
      window.review(now);
      for (; window.next_priority() && !window.full(); window.sent(now))
        link_.reply(vehicle.peer, window.next());
    }
  }
}

void Uplink::review_route(const std::string& name, Vehicle& vehicle, std::chrono::nanoseconds now) {
  CommandRoute& route = vehicle.route;
  const bool is_another = route.review(now, [&](const std::string& peer) {
    // Every release ignores an acknowledgement of nothing.
    return link_.probe(peer,
                       firmware::seal({{name, 1}, firmware::encode_message(firmware::Ack{})}));
  });
  if (route.has_namesake()) {
    vehicle.doubt = join_text("two vehicles are named ", hal::in_quotes(name),
                              ". Commands go only to the first, whose flight is ",
                              firmware::flight_name(route.flight()),
                              ". Give each its own name with the mission's key `vehicle`");
    troubles_.hold("name " + name, "same_name", vehicle.doubt);
  }
  if (std::exchange(vehicle.peer, route.peer()) == route.peer()) return;
  look_due_ = {};
  for (auto* transfer : vehicle.transfers()) {
    if (!*transfer) continue;
    (*transfer)->window.start_over();
    if (!is_another || (*transfer)->window.empty()) continue;
    abandoned_.push_back((*transfer)->command);
    transfer->reset();
  }
}

void Uplink::update_files(std::chrono::nanoseconds now) {
  for (; !abandoned_.empty(); abandoned_.pop_back()) {
    queue_.note_result({abandoned_.back(), false,
                        "the vehicle left without acknowledging it, and another has its name now"});
  }
  for (auto& [name, vehicle] : vehicles_) {
    for (auto* transfer : vehicle.transfers()) {
      if (!*transfer || !(*transfer)->window.empty()) continue;
      queue_.note_delivered((*transfer)->command);
      transfer->reset();
      look_due_ = {};
    }
  }
  if (now < look_due_ && !names_.has_unsaved()) return;
  look_due_ = now + kInterval;
  if (active()) look_at_queue();
  names_.refresh();
  troubles_.clear(kCommandsTopic);
}

void Uplink::look_at_queue() {
  const std::vector<std::uint64_t> ids = queue_.queued();
  const auto is_gone = [&ids](std::uint64_t id) { return !std::ranges::binary_search(ids, id); };
  std::erase_if(queued_, [&](const auto& entry) { return is_gone(entry.first); });
  for (auto& [name, vehicle] : vehicles_) {
    for (auto* transfer : vehicle.transfers()) {
      if (*transfer && is_gone((*transfer)->command)) transfer->reset();
    }
  }
  for (const std::uint64_t id : ids) {
    try {
      if (!queued_.contains(id)) {
        const firmware::Packet packet = queue_.read(id);
        const firmware::Message message = firmware::decode_message(packet.payload);
        const auto* command = std::get_if<firmware::Command>(&message);
        kernels::require(command != nullptr, "it is not a command");
        queued_[id] = Queued{packet.envelope.vehicle, command->name};
      }
      if (std::optional<Queued>& command = queued_.at(id)) begin(id, *command);
    } catch (const std::invalid_argument& fault) {
      queued_[id].reset();
      troubles_.warn(join_text("passed over command ", id, ": ", fault.what()));
    }
  }
  // Whatever is still in doubt is said again before the next look.
  for (auto& [name, vehicle] : vehicles_) {
    if (!vehicle.peer.empty()) vehicle.doubt.clear();
  }
}

/// Does nothing unless its vehicle is known, and free for it.
void Uplink::begin(std::uint64_t id, Queued& command) {
  const auto found = vehicles_.find(command.vehicle);
  if (found == vehicles_.end()) return;
  Vehicle& vehicle = found->second;
  if (!vehicle.doubt.empty() && !std::exchange(command.has_warning, true))
    queue_.note_warning(id, vehicle.doubt);

  const bool is_model = command.name == "model";
  constexpr std::array kAfterModel{"model", "tier", "suggest", "teach", "undo", "fetch", "remap"};
  const bool needs_model = std::ranges::count(kAfterModel, command.name) > 0;
  if (vehicle.peer.empty() || vehicle.command || (needs_model && vehicle.model)) return;
  firmware::SendWindow window(
      {vehicle.packet_bytes, kWindowPackets * vehicle.packet_bytes, kResendAfter});
  window.add(queue_.read(id));
  (is_model ? vehicle.model : vehicle.command).emplace(Transfer{id, std::move(window)});
}

}  // namespace swathe::ground
