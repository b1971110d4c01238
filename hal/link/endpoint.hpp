#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace swathe::hal {

/// tcp://HOST:PORT, udp://HOST:PORT or ipc://PATH.
struct Endpoint {
  enum class Transport { tcp, udp, ipc };

  Transport transport = Transport::ipc;
  std::string host = {};   ///< An IPv6 address is without its brackets.
  std::uint16_t port = 0;  ///< 0 for any.

  /// Whether nothing beyond this machine can be at the other end.
  bool is_local() const;
};

/// Only a listener may have the port `*`.
Endpoint parse_endpoint(const std::string& text, bool listening);

/// Throws std::invalid_argument.
[[noreturn]] void refuse_endpoint(const std::string& text, std::string_view cause);

}  // namespace swathe::hal
