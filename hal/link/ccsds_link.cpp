#include "hal/link/ccsds_link.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include "hal/link/endpoint.hpp"
#include "hal/link/sleeper.hpp"
#include "hal/link/space_packet.hpp"

namespace swathe::hal {
namespace {

constexpr std::chrono::milliseconds kRetry{20};

class UdpSocket {
 public:
  UdpSocket(const std::string& text, bool listening) {
    const Endpoint endpoint = parse_endpoint(text, listening);
    addrinfo hints{};
    hints.ai_family = endpoint.host.find(':') == std::string::npos ? AF_INET : AF_INET6;
    hints.ai_socktype = SOCK_DGRAM;
    const std::string host = listening && endpoint.host == "*" ? "0.0.0.0" : endpoint.host;
    addrinfo* found = nullptr;
    const int status =
        getaddrinfo(host.c_str(), std::to_string(endpoint.port).c_str(), &hints, &found);
    if (status != 0) refuse_endpoint(text, std::string("cannot be used: ") + gai_strerror(status));
    address_.assign(reinterpret_cast<const char*>(found->ai_addr), found->ai_addrlen);
    freeaddrinfo(found);
    descriptor_ = socket(hints.ai_family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (descriptor_ >= 0 && (!listening || bind(descriptor_, address(), address_bytes()) == 0))
      return;
    const std::string cause = std::strerror(errno);
    close(descriptor_);
    refuse_endpoint(text, "cannot be used: " + cause);
  }
  ~UdpSocket() { close(descriptor_); }
  UdpSocket(const UdpSocket&) = delete;
  UdpSocket& operator=(const UdpSocket&) = delete;

  int descriptor() const { return descriptor_; }
  const sockaddr* address() const { return reinterpret_cast<const sockaddr*>(address_.data()); }
  socklen_t address_bytes() const { return static_cast<socklen_t>(address_.size()); }

  std::string port() const {
    sockaddr_storage storage{};
    auto* bound = reinterpret_cast<sockaddr*>(&storage);
    socklen_t bytes = sizeof storage;
    std::array<char, NI_MAXSERV> port{};
    getsockname(descriptor_, bound, &bytes);
    getnameinfo(bound, bytes, nullptr, 0, port.data(), port.size(), NI_NUMERICSERV);
    return port.data();
  }

 private:
  std::string address_;
  int descriptor_ = -1;
};

class Transmitter final : public VehicleLink {
 public:
  explicit Transmitter(const LinkOptions& options)
      : socket_(options.endpoint, false), apid_(options.apid) {}

  std::uint64_t connection() override { return 1; }
  std::size_t framing_bytes() const override { return SpacePacketHeader::kBytes; }

  bool send(std::string_view message) override {
    const std::string packet = space_packet(apid_, count_, message);
    refused_ = sendto(socket_.descriptor(), packet.data(), packet.size(), 0, socket_.address(),
                      socket_.address_bytes()) < 0;
    if (!refused_) ++count_;
    return !refused_;
  }
  std::optional<std::string> receive() override { return {}; }

  // Nothing signals that a missing route is back.
  void wait(std::chrono::nanoseconds timeout) override {
    sleeper_.sleep(refused_ ? std::min<std::chrono::nanoseconds>(timeout, kRetry) : timeout, {});
    refused_ = false;
  }
  void wake() override { sleeper_.wake(); }

 private:
  UdpSocket socket_;
  Sleeper sleeper_;
  std::uint16_t apid_;
  std::size_t count_ = 0;
  bool refused_ = false;
};

class Receiver final : public StationLink {
 public:
  explicit Receiver(const LinkOptions& options)
      : socket_(options.endpoint, true),
        endpoint_(options.endpoint.substr(0, options.endpoint.rfind(':') + 1) + socket_.port()),
        apid_(options.apid) {
    // What arrives while the station waits for its disk has nowhere else to be.
    constexpr int kBufferBytes = 8 << 20;
    setsockopt(socket_.descriptor(), SOL_SOCKET, SO_RCVBUF, &kBufferBytes, sizeof kBufferBytes);
  }

  std::string endpoint() const override { return endpoint_; }

  std::optional<Incoming> receive() override {
    for (;;) {
      if (unread_.empty()) {
        const ssize_t received = recv(socket_.descriptor(), buffer_.data(), buffer_.size(), 0);
        if (received < 0) return {};
        unread_ = {buffer_.data(), static_cast<std::size_t>(received)};
      }
      const std::optional<SpacePacketHeader> header = SpacePacketHeader::at(unread_);
      if (!header || header->packet_bytes > unread_.size()) {
        // An empty message lets the station count the damage.
        unread_ = {};
        return Incoming{};
      }
      const std::string_view packet = unread_.substr(0, header->packet_bytes);
      unread_.remove_prefix(packet.size());
      if (header->is_telemetry_of(apid_))
        return Incoming{{}, std::string(packet.substr(SpacePacketHeader::kBytes))};
    }
  }
  void reply(std::string_view /*peer*/, std::string_view /*message*/) override {}
  bool can_reply() const override { return false; }

  void wait(std::chrono::nanoseconds timeout) override {
    if (unread_.empty()) sleeper_.sleep(timeout, {{.descriptor = socket_.descriptor()}});
  }
  void wake() override { sleeper_.wake(); }

 private:
  UdpSocket socket_;
  Sleeper sleeper_;
  std::string endpoint_;
  std::uint16_t apid_;
  std::array<char, 65536> buffer_{};
  std::string_view unread_;  ///< Of the last datagram.
};

}  // namespace

std::unique_ptr<VehicleLink> connect_ccsds(const LinkOptions& options) {
  return std::make_unique<Transmitter>(options);
}

std::unique_ptr<StationLink> listen_ccsds(const LinkOptions& options) {
  return std::make_unique<Receiver>(options);
}

}  // namespace swathe::hal
