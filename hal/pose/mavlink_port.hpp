#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <netinet/in.h>
#include <termios.h>

#include "hal/storage/descriptor.hpp"

namespace swathe::hal {

/// The bytes to and from an autopilot, over a serial port, UDP or TCP.
class MavlinkPort {
 public:
  /// Throws std::invalid_argument for a place that can never work. A device that is not plugged in,
  /// or a peer that does not answer, may still come.
  MavlinkPort(std::string place, std::size_t baud);

  /// Whether the other end cannot know of us until we send something.
  bool calls_out() const {
    return transport_ == Transport::udp_out || transport_ == Transport::tcp;
  }
  /// Why the port was last closed, if nothing has come through it since.
  const std::string& trouble() const { return trouble_; }

  void reopen_if_closed();
  /// Empty if nothing came in time.
  std::string receive(std::chrono::milliseconds timeout);
  /// A UDP listener answers whoever spoke last, unless this has named a sender as the autopilot.
  void answer_last_sender() { autopilot_ = sender_; }
  void answer_anyone() { autopilot_.reset(); }
  /// Never waits. What does not get through is lost.
  void send(std::string_view bytes);

 private:
  enum class Transport { serial, udp_in, udp_out, tcp };

  /// Gives 0, or the number of the error.
  int open();
  void close(const std::string& cause);

  std::string place_;
  Transport transport_ = Transport::serial;
  speed_t speed_ = B0;
  sockaddr_in address_{};
  Descriptor port_;
  sockaddr_in sender_{};
  std::optional<sockaddr_in> autopilot_;
  std::string trouble_;
};

}  // namespace swathe::hal
