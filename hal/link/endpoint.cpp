#include "hal/link/endpoint.hpp"

#include <charconv>
#include <stdexcept>

#include <arpa/inet.h>

namespace swathe::hal {

bool Endpoint::is_local() const {
  if (transport == Transport::ipc || host == "localhost" || host == "lo") return true;
  if (in_addr v4{}; inet_pton(AF_INET, host.c_str(), &v4) == 1) {
    return ntohl(v4.s_addr) >> 24U == IN_LOOPBACKNET;
  }
  in6_addr v6{};
  return inet_pton(AF_INET6, host.c_str(), &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6);
}

// ZeroMQ would take port 70000 for 4464, and retry a hopeless address for ever.
Endpoint parse_endpoint(const std::string& text, bool listening) {
  if (text.starts_with("ipc://")) return {};
  constexpr std::size_t kHostAt = std::string_view("tcp://").size();
  const bool is_tcp = text.starts_with("tcp://");
  const std::size_t colon = text.rfind(':');
  if (!(is_tcp || text.starts_with("udp://")) || colon <= kHostAt) {
    refuse_endpoint(text, std::string("is not tcp://HOST:PORT, udp://HOST:PORT or ipc://PATH") +
                              (listening ? ", nor file://PATH for recorded packets" : ""));
  }
  Endpoint endpoint{is_tcp ? Endpoint::Transport::tcp : Endpoint::Transport::udp,
                    text.substr(kHostAt, colon - kHostAt)};
  if (endpoint.host.starts_with('[') && endpoint.host.ends_with(']')) {
    endpoint.host = endpoint.host.substr(1, endpoint.host.size() - 2);
  }
  const std::string_view port = std::string_view(text).substr(colon + 1);
  if (listening && (port == "*" || port == "0")) return endpoint;
  const auto [end, error] = std::from_chars(port.begin(), port.end(), endpoint.port);
  if (error != std::errc{} || end != port.end() || endpoint.port == 0) {
    refuse_endpoint(text, "needs a port from 1 to 65535");
  }
  return endpoint;
}

void refuse_endpoint(const std::string& text, std::string_view cause) {
  throw std::invalid_argument("the endpoint '" + text + "' " + std::string(cause));
}

}  // namespace swathe::hal
