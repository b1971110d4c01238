#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace swathe::hal {

inline constexpr std::chrono::nanoseconds kForever = std::chrono::nanoseconds::max();

/// The vehicle's end of a link that carries whole messages and may lose any of them. One thread
/// uses it, and only `wait` blocks.
class VehicleLink {
 public:
  virtual ~VehicleLink() = default;

  /// 0 while the link is down, and a new number each time it comes up. What was sent under an
  /// earlier number may never have arrived.
  virtual std::uint64_t connection() = 0;

  /// False if the link is down or full.
  virtual bool send(std::string_view message) = 0;
  virtual std::optional<std::string> receive() = 0;
  /// The most that the link adds to a message, not counting IP and its transport.
  virtual std::size_t framing_bytes() const { return 0; }

  /// Sleeps until a message arrives, the connection changes, a refused `send` may be tried again,
  /// `wake` is called or the time is up.
  virtual void wait(std::chrono::nanoseconds timeout) = 0;
  /// Ends the current or the next `wait`. Any thread may call it.
  virtual void wake() = 0;
};

/// The ground's end, which hears any number of vehicles. The same rules hold.
class StationLink {
 public:
  struct Incoming {
    std::string peer;  ///< Where to reply.
    std::string message;
  };

  virtual ~StationLink() = default;

  /// Where it listens, with a wildcard port filled in.
  virtual std::string endpoint() const = 0;

  virtual std::optional<Incoming> receive() = 0;
  /// Drops the message if the peer has gone.
  virtual void reply(std::string_view peer, std::string_view message) = 0;
  /// False on a one-way link.
  virtual bool can_reply() const { return true; }
  /// How many connections it has refused for their key.
  virtual std::uint64_t unknown_keys() const { return 0; }

  virtual void wait(std::chrono::nanoseconds timeout) = 0;
  virtual void wake() = 0;

  /// The public key, as text, of whoever sent the message that `receive` gave last. Empty on a link
  /// without keys.
  virtual std::string last_key() const { return {}; }
  /// Replies, and returns false if the peer is known to have gone.
  virtual bool probe(std::string_view peer, std::string_view message) {
    reply(peer, message);
    return true;
  }

  /// Whether `receive` has given all that it ever will, as at the end of a file.
  virtual bool has_ended() const { return false; }
  /// What it has passed over since the last call, where a person should know.
  virtual std::vector<std::string> take_warnings() { return {}; }
};

}  // namespace swathe::hal
