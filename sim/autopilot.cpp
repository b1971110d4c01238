#include "sim/autopilot.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include "hal/clock/clock.hpp"

namespace swathe::sim {

Autopilot::Autopilot(const AutopilotFaults& faults, const Survey* survey,
                     const ScenarioClock& clock)
    : model_(faults, survey),
      socket_(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  auto* name = reinterpret_cast<sockaddr*>(&address);
  if (bind(socket_.get(), name, size) != 0 || getsockname(socket_.get(), name, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "the stand-in autopilot has no port");
  }
  endpoint_ = "udpout://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  thread_ = std::jthread([this, &clock](const std::stop_token& stop) { run(clock, stop); });
}

std::vector<HeardEvent> Autopilot::finish() {
  thread_ = {};
  return model_.take_told_pilot();
}

void Autopilot::run(const ScenarioClock& clock, const std::stop_token& stop) {
  constexpr int kTickMs = 5;
  const std::chrono::nanoseconds start = hal::monotonic_clock().now();
  sockaddr_in peer{};
  auto* name = reinterpret_cast<sockaddr*>(&peer);
  std::array<char, 4096> bytes{};
  while (!stop.stop_requested()) {
    pollfd watch{socket_.get(), POLLIN, 0};
    poll(&watch, 1, kTickMs);
    socklen_t size = sizeof peer;
    const ssize_t count = recvfrom(socket_.get(), bytes.data(), bytes.size(), 0, name, &size);
    const std::chrono::nanoseconds now = hal::monotonic_clock().now();
    const std::string sent =
        model_.advance({bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))},
                       now - start, clock.at(now));
    if (!sent.empty() && peer.sin_port != 0) {
      sendto(socket_.get(), sent.data(), sent.size(), 0, name, sizeof peer);
    }
  }
}

}  // namespace swathe::sim
