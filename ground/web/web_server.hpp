#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

namespace httplib {
class Server;
}

namespace swathe::ground {

struct WebAddress {
  std::string host = "127.0.0.1";
  std::uint16_t port = 0;  ///< 0 picks a free one.
};

/// Reads PORT, HOST:PORT or [IPV6]:PORT, where a port may be `*`.
std::optional<WebAddress> parse_web_address(std::string_view text);

struct WebRequest {
  std::string path;
  std::multimap<std::string, std::string> query = {};
};

struct WebContent {
  std::string type;
  std::string body;
};

/// Answers GET requests, on threads of its own, for as long as it lives.
class WebServer {
 public:
  /// Giving nothing means "not found", and throwing std::invalid_argument "bad request".
  using Answer = std::function<std::optional<WebContent>(const WebRequest&)>;

  /// Throws std::invalid_argument if it cannot listen there.
  WebServer(WebAddress address, Answer answer);
  ~WebServer();

  std::string url() const;

 private:
  WebAddress address_;
  std::unique_ptr<httplib::Server> server_;
  std::jthread thread_;
};

}  // namespace swathe::ground
