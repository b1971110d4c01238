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
struct Request;
}  // namespace httplib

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
  std::optional<std::string> posted = {};  ///< The body of a POST.
};

inline constexpr const char* kJsonType = "application/json; charset=utf-8";
inline constexpr const char* kBytesType = "application/octet-stream";

struct WebContent {
  std::string type;
  std::string body;
};

/// 80 random bits, in letters and digits that are easy to type.
std::string random_token();

/// Answers requests, on threads of its own, for as long as it lives.
class WebServer {
 public:
  /// Giving nothing means "not found", and throwing std::invalid_argument "bad request".
  using Answer = std::function<std::optional<WebContent>(const WebRequest&)>;

  /// Takes a POST only if it bears `token` and comes from no other site's page, and none if the
  /// token is empty. Throws std::invalid_argument if it cannot listen there.
  WebServer(WebAddress address, std::string token, Answer answer);
  ~WebServer();

  std::string url() const;

 private:
  struct Reply;

  std::optional<Reply> refuse_unread(const httplib::Request& request) const;
  Reply reply_to(const httplib::Request& request) const;

  WebAddress address_;
  std::string token_;
  Answer answer_;
  std::unique_ptr<httplib::Server> server_;
  std::jthread thread_;
};

}  // namespace swathe::ground
