#include "hal/pose/mavlink_port.hpp"

#include <array>
#include <cerrno>
#include <filesystem>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

constexpr std::string_view kPlaces =
    "udp://ADDRESS:PORT, udpout://ADDRESS:PORT, tcp://ADDRESS:PORT or a serial port";
/// A TCP peer that takes none of our heartbeats for this long is called anew.
constexpr int kDeadPeerMs = 5000;

[[noreturn]] void refuse_port(const std::string& place, const std::string& cause) {
  throw std::invalid_argument(in_quotes(place) + " " + cause);
}

std::string error_text(int error) {
  return std::generic_category().message(error);
}

sockaddr_in address_in(const std::string& place, std::string_view scheme) {
  const auto parts = split(std::string_view(place).substr(scheme.size()), ":");
  const std::uint64_t number = parts.size() == 2 ? parse_count(parts[1]).value_or(0) : 0;
  const std::string host(parts[0] == "localhost" ? "127.0.0.1" : parts[0]);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(number);
  if (number == 0 || number > UINT16_MAX ||
      inet_pton(AF_INET, host.c_str(), &address.sin_addr) != 1) {
    const std::string start(scheme);
    refuse_port(place, "must be " + start + "ADDRESS:PORT, such as " + start + "127.0.0.1:14550");
  }
  return address;
}

/// Other tools' forms, such as udpout:HOST:PORT, would pass for a device that is not there yet.
bool looks_like_an_address(const std::string& place) {
  const std::string name = std::filesystem::path(place).filename();
  return place.find("://") != std::string::npos ||
         (name.find(':') != std::string::npos && place.find("/by-") == std::string::npos);
}

speed_t speed_of(const std::string& place, std::size_t wanted_baud) {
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
    if (baud == wanted_baud) return speed;
    rates.append(rates.empty() ? "" : ", ").append(std::to_string(baud));
  }
  refuse_port(place,
              "cannot run at " + std::to_string(wanted_baud) + " baud; the rates are " + rates);
}

/// Gives none, with errno set, if it cannot be had.
Descriptor open_serial(const std::string& path, speed_t speed) {
  Descriptor port(::open(path.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  termios mode{};
  if (!port || tcgetattr(port.get(), &mode) != 0) return {};
  cfmakeraw(&mode);
  mode.c_cflag = (mode.c_cflag | CLOCAL | CREAD) & ~static_cast<tcflag_t>(CRTSCTS | CSTOPB);
  if (cfsetspeed(&mode, speed) != 0 || tcsetattr(port.get(), TCSANOW, &mode) != 0) return {};
  return port;
}

}  // namespace

MavlinkPort::MavlinkPort(std::string place, std::size_t baud) : place_(std::move(place)) {
  constexpr auto kSchemes =
      std::to_array<std::pair<std::string_view, Transport>>({{"udp://", Transport::udp_in},
                                                             {"udpin://", Transport::udp_in},
                                                             {"udpout://", Transport::udp_out},
                                                             {"tcp://", Transport::tcp},
                                                             {"tcpout://", Transport::tcp}});
  for (const auto& [scheme, transport] : kSchemes) {
    if (!place_.starts_with(scheme)) continue;
    transport_ = transport;
    address_ = address_in(place_, scheme);
  }
  if (transport_ == Transport::serial) speed_ = speed_of(place_, baud);
  const int error = open();
  if (error == 0 || calls_out()) return;
  if (transport_ == Transport::udp_in) {
    refuse_port(place_, "cannot be listened on: " + error_text(error));
  }
  const bool absent = error == ENOENT || error == ENODEV || error == EBUSY;
  if (absent && !looks_like_an_address(place_)) return;
  refuse_port(place_, "is not " + std::string(kPlaces) + ": " + error_text(error));
}

int MavlinkPort::open() {
  bool opened = false;
  if (transport_ == Transport::serial) {
    port_ = open_serial(place_, speed_);
    opened = static_cast<bool>(port_);
  } else {
    const int type = transport_ == Transport::tcp ? SOCK_STREAM : SOCK_DGRAM;
    port_ = Descriptor(socket(AF_INET, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (transport_ == Transport::tcp) {
      const int on = 1;
      setsockopt(port_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      setsockopt(port_.get(), IPPROTO_TCP, TCP_USER_TIMEOUT, &kDeadPeerMs, sizeof kDeadPeerMs);
    }
    const auto* const address = reinterpret_cast<const sockaddr*>(&address_);
    opened = (calls_out() ? connect(port_.get(), address, sizeof address_)
                          : bind(port_.get(), address, sizeof address_)) == 0 ||
             errno == EINPROGRESS;
  }
  const int error = opened ? 0 : errno;
  if (!opened) close(error_text(error));
  return error;
}

void MavlinkPort::close(const std::string& cause) {
  port_ = {};
  trouble_ = in_quotes(place_) + ": " + cause;
}

void MavlinkPort::reopen_if_closed() {
  if (!port_) open();
}

std::string MavlinkPort::receive(std::chrono::milliseconds timeout) {
  pollfd watch{port_.get(), POLLIN, 0};
  if (poll(&watch, 1, static_cast<int>(timeout.count())) <= 0) return {};
  std::array<char, 4096> bytes{};
  socklen_t size = sizeof sender_;
  const ssize_t count = transport_ == Transport::udp_in
                            ? recvfrom(port_.get(), bytes.data(), bytes.size(), 0,
                                       reinterpret_cast<sockaddr*>(&sender_), &size)
                            : read(port_.get(), bytes.data(), bytes.size());
  if (count > 0) {
    trouble_.clear();
    return {bytes.data(), static_cast<std::size_t>(count)};
  }
  const bool is_stream = transport_ == Transport::serial || transport_ == Transport::tcp;
  if (is_stream && (count == 0 || (errno != EAGAIN && errno != EINTR))) {
    close(count == 0 ? "closed at the other end" : error_text(errno));
  }
  return {};
}

void MavlinkPort::send(std::string_view bytes) {
  if (!port_ || bytes.empty()) return;
  if (transport_ == Transport::serial) {
    [[maybe_unused]] const ssize_t sent = write(port_.get(), bytes.data(), bytes.size());
  } else if (calls_out()) {
    const bool failed = ::send(port_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0;
    if (failed && transport_ == Transport::tcp && errno != EAGAIN) close(error_text(errno));
  } else if (const sockaddr_in peer = autopilot_.value_or(sender_); peer.sin_port != 0) {
    sendto(port_.get(), bytes.data(), bytes.size(), 0, reinterpret_cast<const sockaddr*>(&peer),
           sizeof peer);
  }
}

}  // namespace swathe::hal
