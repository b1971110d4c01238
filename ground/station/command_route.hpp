#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

namespace swathe::ground {

/// Decides which of the connections that use one name gets the name's commands.
///
/// The first to speak holds the name. A later connection is the same vehicle if it continues one of
/// the holder's flights, or if the holder has gone. It is a namesake, which is another vehicle, if
/// both go on speaking. A namesake gets the name only once the holder has ended its flight and
/// left.
class CommandRoute {
 public:
  using Time = std::chrono::nanoseconds;
  using IsConnected = std::function<bool(const std::string& peer)>;

  /// A flight of 0 is none.
  void hear(const std::string& peer, std::uint64_t flight, Time now);
  /// The peer has sent this flight's health, or its end.
  void note_health(const std::string& peer, std::uint64_t flight);
  void note_end(const std::string& peer, std::uint64_t flight);

  /// Returns true if the name has passed to a namesake.
  bool review(Time now, const IsConnected& is_connected);

  const std::string& peer() const { return holder_.peer; }
  std::uint64_t flight() const { return holder_.current_flight; }
  bool has_namesake() const;

 private:
  struct Connection {
    std::string peer = {};
    std::uint64_t number = 0;  ///< From 1, in the order that they were first heard.
    Time first_heard{};
    Time last_heard{};
    std::set<std::uint64_t> flights = {};
    std::uint64_t current_flight = 0;
    bool has_ended = false;
    bool is_namesake = false;
  };

  Connection* find(const std::string& peer);
  Connection& connection_of(const std::string& peer, Time now);
  bool speaks_beside_holder(const Connection& other) const;
  void pass_to(Connection& other);

  Connection holder_;
  std::vector<Connection> others_;
  std::set<std::uint64_t> namesakes_flights_;
  std::uint64_t connections_ = 0;
  Time review_due_{};
};

}  // namespace swathe::ground
