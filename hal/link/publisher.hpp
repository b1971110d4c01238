#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

namespace swathe::hal {

/// A ZeroMQ PUB socket that any number of programs may connect to. It never waits for them.
class Publisher {
 public:
  /// A subscriber that falls further behind than this misses messages.
  static constexpr int kQueuedMessages = 1000;

  /// Throws std::invalid_argument if it cannot listen there. The port `*` picks a free one.
  explicit Publisher(const std::string& endpoint);
  ~Publisher();

  std::string endpoint() const;

  /// Sends one message. Subscribers choose by the beginning of its first frame.
  void send(std::initializer_list<std::string_view> frames);

 private:
  struct Socket;
  std::unique_ptr<Socket> socket_;
};

}  // namespace swathe::hal
