#include "ground/station/command_route.hpp"

#include <algorithm>
#include <utility>

namespace swathe::ground {
namespace {

constexpr std::size_t kMostOtherConnections = 16;
constexpr std::size_t kMostKnownFlights = 256;
constexpr std::chrono::seconds kReviewEvery{1};
/// The last packets of a connection that has ended may be read after the first of the next.
constexpr std::chrono::seconds kLongestOverlap{1};
/// A radio that fades, or a vehicle that loses power, closes no connection.
constexpr std::chrono::seconds kLongestSilence{30};

void remember_flight(std::set<std::uint64_t>& flights, std::uint64_t flight) {
  if (flight == 0 || flights.contains(flight)) return;
  if (flights.size() >= kMostKnownFlights) flights.erase(flights.begin());
  flights.insert(flight);
}

}  // namespace

void CommandRoute::hear(const std::string& peer, std::uint64_t flight, Time now) {
  Connection& speaker = connection_of(peer, now);
  speaker.last_heard = now;
  remember_flight(speaker.flights, flight);
  if (speaker.current_flight == 0) speaker.current_flight = flight;
  if (speaker.number > holder_.number && !speaker.is_namesake && holder_.flights.contains(flight))
    pass_to(speaker);
}

void CommandRoute::note_health(const std::string& peer, std::uint64_t flight) {
  Connection* speaker = find(peer);
  if (speaker != nullptr && std::exchange(speaker->current_flight, flight) != flight)
    speaker->has_ended = false;
}

void CommandRoute::note_end(const std::string& peer, std::uint64_t flight) {
  Connection* speaker = find(peer);
  if (speaker != nullptr && speaker->current_flight == flight) speaker->has_ended = true;
}

CommandRoute::Connection* CommandRoute::find(const std::string& peer) {
  if (peer == holder_.peer) return &holder_;
  const auto found = std::ranges::find(others_, peer, &Connection::peer);
  return found == others_.end() ? nullptr : &*found;
}

CommandRoute::Connection& CommandRoute::connection_of(const std::string& peer, Time now) {
  if (holder_.number == 0) holder_ = {peer, ++connections_, now};
  if (Connection* known = find(peer)) return *known;
  if (others_.size() >= kMostOtherConnections) others_.erase(others_.begin());
  review_due_ = {};
  return others_.emplace_back(Connection{peer, ++connections_, now});
}

bool CommandRoute::review(Time now, const IsConnected& is_connected) {
  if (others_.empty() || now < review_due_) return false;
  review_due_ = now + kReviewEvery;
  std::erase_if(others_, [&](const Connection& other) { return !is_connected(other.peer); });
  if (others_.empty()) return false;

  const bool has_left = !is_connected(holder_.peer);
  const auto is_namesakes = [this](std::uint64_t id) { return namesakes_flights_.contains(id); };
  for (Connection& other : others_) {
    other.is_namesake = other.is_namesake || std::ranges::any_of(other.flights, is_namesakes) ||
                        (!has_left && speaks_beside_holder(other));
    if (!other.is_namesake) continue;
    for (const std::uint64_t id : other.flights) {
      if (!holder_.flights.contains(id)) remember_flight(namesakes_flights_, id);
    }
  }

  Connection& next = *std::ranges::max_element(others_, {}, [](const Connection& other) {
    return std::pair(!other.is_namesake, other.number);
  });
  if (!next.is_namesake) {
    const bool is_silent = next.number > holder_.number &&
                           now - std::max(holder_.last_heard, next.first_heard) > kLongestSilence;
    if (has_left || is_silent) pass_to(next);
    return false;
  }
  if (!has_left || !holder_.has_ended) return false;
  for (const std::uint64_t id : next.flights) namesakes_flights_.erase(id);
  next.is_namesake = false;
  std::swap(holder_, next);
  return true;
}

bool CommandRoute::speaks_beside_holder(const Connection& other) const {
  const bool is_later = other.number > holder_.number;
  const Connection& earlier = is_later ? holder_ : other;
  const Connection& later = is_later ? other : holder_;
  return earlier.last_heard > later.first_heard + kLongestOverlap;
}

void CommandRoute::pass_to(Connection& other) {
  for (const std::uint64_t id : holder_.flights) remember_flight(other.flights, id);
  std::swap(holder_, other);
}

bool CommandRoute::has_namesake() const {
  return std::ranges::any_of(others_, &Connection::is_namesake);
}

}  // namespace swathe::ground
