#include "hal/pose/mavlink_pose.hpp"

#include <array>
#include <cerrno>
#include <mutex>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <utility>

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <termios.h>

#include "hal/pose/autopilot.hpp"
#include "hal/storage/descriptor.hpp"
#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

constexpr std::string_view kUdp = "udp://";
constexpr int kPollMs = 100;
constexpr std::chrono::seconds kGreetingInterval{1};

[[noreturn]] void refuse_port(const std::string& port, const std::string& cause) {
  throw std::invalid_argument(in_quotes(port) + " " + cause);
}

std::string last_error() {
  return std::generic_category().message(errno);
}

Descriptor listen_on_udp(const std::string& port) {
  const auto parts = split(std::string_view(port).substr(kUdp.size()), ":");
  const std::uint64_t number = parts.size() == 2 ? parse_count(parts[1]).value_or(0) : 0;
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(number);
  if (number == 0 || number > UINT16_MAX ||
      inet_pton(AF_INET, std::string(parts[0]).c_str(), &address.sin_addr) != 1) {
    refuse_port(port, "must be udp://ADDRESS:PORT, such as udp://127.0.0.1:14550");
  }
  Descriptor udp(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!udp || bind(udp.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    refuse_port(port, "cannot be listened on: " + last_error());
  }
  return udp;
}

speed_t speed_of(const PoseOptions& options) {
  constexpr auto kSpeeds = std::to_array<std::pair<std::size_t, speed_t>>({{9600, B9600},
                                                                           {19200, B19200},
                                                                           {38400, B38400},
                                                                           {57600, B57600},
                                                                           {115200, B115200},
                                                                           {230400, B230400},
                                                                           {460800, B460800},
                                                                           {500000, B500000},
                                                                           {921600, B921600},
                                                                           {1000000, B1000000},
                                                                           {1500000, B1500000},
                                                                           {2000000, B2000000},
                                                                           {3000000, B3000000}});
  std::string rates;
  for (const auto& [baud, speed] : kSpeeds) {
    if (baud == options.baud) return speed;
    rates.append(rates.empty() ? "" : ", ").append(std::to_string(baud));
  }
  refuse_port(options.mavlink,
              "cannot run at " + std::to_string(options.baud) + " baud; the rates are " + rates);
}

/// Gives none, with errno set, if it cannot be had.
Descriptor open_serial(const std::string& path, speed_t speed) {
  Descriptor port(open(path.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  termios mode{};
  if (!port || tcgetattr(port.get(), &mode) != 0) return {};
  cfmakeraw(&mode);
  mode.c_cflag = (mode.c_cflag | CLOCAL | CREAD) & ~static_cast<tcflag_t>(CRTSCTS | CSTOPB);
  if (cfsetspeed(&mode, speed) != 0 || tcsetattr(port.get(), TCSANOW, &mode) != 0) return {};
  return port;
}

class MavlinkPose final : public PoseSource {
 public:
  MavlinkPose(const PoseOptions& options, const Clock& clock)
      : name_(options.mavlink),
        is_udp_(name_.starts_with(kUdp)),
        speed_(is_udp_ ? B0 : speed_of(options)),
        port_(is_udp_ ? listen_on_udp(name_) : open_serial(name_, speed_)),
        clock_(clock),
        autopilot_(options) {
    if (!port_) refuse_port(name_, "is not udp://ADDRESS:PORT or a serial port: " + last_error());
    listener_ = std::jthread([this](const std::stop_token& stop) { listen(stop); });
  }

  std::optional<Pose> pose_of(const LineInfo& line) const override {
    const std::scoped_lock lock(mutex_);
    return autopilot_.pose_of(line);
  }

 private:
  void listen(const std::stop_token& stop) {
    std::chrono::nanoseconds greeted = clock_.now() - kGreetingInterval;
    while (!stop.stop_requested()) {
      pollfd watch{port_.get(), POLLIN, 0};
      if (poll(&watch, 1, kPollMs) > 0) receive();
      if (clock_.now() - greeted < kGreetingInterval) continue;
      greeted = clock_.now();
      if (!port_) port_ = open_serial(name_, speed_);
      greet();
    }
  }

  void receive() {
    std::array<char, 4096> bytes{};
    socklen_t size = sizeof peer_;
    const ssize_t count = is_udp_ ? recvfrom(port_.get(), bytes.data(), bytes.size(), 0,
                                             reinterpret_cast<sockaddr*>(&peer_), &size)
                                  : read(port_.get(), bytes.data(), bytes.size());
    if (count > 0) {
      const std::chrono::nanoseconds now = clock_.now();
      const std::scoped_lock lock(mutex_);
      autopilot_.hear({bytes.data(), static_cast<std::size_t>(count)}, now);
    } else if (!is_udp_ && (count == 0 || (errno != EAGAIN && errno != EINTR))) {
      port_ = {};
    }
  }

  /// A greeting that does not get through is made up for by the next.
  void greet() {
    std::unique_lock lock(mutex_);
    const std::string bytes = autopilot_.greeting();
    lock.unlock();
    if (bytes.empty() || (is_udp_ && peer_.sin_port == 0)) return;
    [[maybe_unused]] const ssize_t sent =
        is_udp_ ? sendto(port_.get(), bytes.data(), bytes.size(), 0,
                         reinterpret_cast<sockaddr*>(&peer_), sizeof peer_)
                : write(port_.get(), bytes.data(), bytes.size());
  }

  std::string name_;
  bool is_udp_;
  speed_t speed_;
  Descriptor port_;
  sockaddr_in peer_{};  ///< Whoever spoke last.
  const Clock& clock_;
  mutable std::mutex mutex_;
  Autopilot autopilot_;
  std::jthread listener_;
};

}  // namespace

std::unique_ptr<PoseSource> open_mavlink(const PoseOptions& options, const Clock& clock) {
  return std::make_unique<MavlinkPose>(options, clock);
}

}  // namespace swathe::hal
