#include "ground/web/web_server.hpp"

#include <future>
#include <limits>
#include <random>
#include <stdexcept>

#include <arpa/inet.h>
#include <httplib.h>

#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

constexpr std::size_t kThreads = 8;
constexpr std::size_t kMostPostedBytes = std::size_t{1} << 20U;

/// The host of HOST, HOST:PORT or [IPV6]:PORT.
std::string host_of(std::string_view authority) {
  if (authority.starts_with('[')) return std::string(authority.substr(1, authority.find(']') - 1));
  return hal::lower_case(authority.substr(0, authority.find(':')));
}

/// Any web site can point a name of its own at this machine, and so have a visitor's browser read
/// from it. It cannot do that with an address, with localhost or with the name that the user chose.
bool is_own_name(const std::string& host, const WebAddress& address) {
  in6_addr parsed{};
  return host == "localhost" || host == address.host ||
         inet_pton(AF_INET, host.c_str(), &parsed) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

/// A browser names the page that a POST comes from. Other programs name none.
bool is_from_other_site(const httplib::Request& request) {
  const std::string origin = hal::lower_case(request.get_header_value("Origin"));
  const std::string host = hal::lower_case(request.get_header_value("Host"));
  return request.has_header("Origin") && origin != "http://" + host && origin != "https://" + host;
}

/// Takes the same time wherever the two differ.
bool is_same_secret(std::string_view given, std::string_view secret) {
  if (given.size() != secret.size()) return false;
  unsigned difference = 0;
  for (std::size_t i = 0; i < secret.size(); ++i) difference |= unsigned(given[i] ^ secret[i]);
  return difference == 0;
}

/// Whether the body's size is known, and within the limit, before it is read.
bool has_modest_body(const httplib::Request& request) {
  const auto bytes = hal::parse_count(request.get_header_value("Content-Length"));
  return bytes && *bytes <= kMostPostedBytes && !request.has_header("Transfer-Encoding") &&
         !request.has_header("Content-Encoding");
}

void configure(httplib::Server& server) {
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  // The library's own choice, SO_REUSEPORT, would let two stations share a port unawares.
  server.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  // An idle connection holds a thread, and delays a stop.
  server.set_keep_alive_max_count(1);
  server.set_keep_alive_timeout(1);
  server.set_payload_max_length(kMostPostedBytes);
  server.set_default_headers({{"Content-Security-Policy",
                               "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"Cache-Control", "no-store"}});
}

}  // namespace

std::optional<WebAddress> parse_web_address(std::string_view text) {
  WebAddress address;
  if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos) {
    const std::string_view host = text.substr(0, colon);
    if (host.find(':') != std::string_view::npos && !host.ends_with(']')) return {};
    address.host = host_of(host);
    text.remove_prefix(colon + 1);
  }
  const std::optional<std::uint64_t> port = text == "*" ? 0 : hal::parse_count(text);
  if (address.host.empty() || !port || *port > std::numeric_limits<std::uint16_t>::max()) return {};
  address.port = static_cast<std::uint16_t>(*port);
  return address;
}

std::string random_token() {
  constexpr std::string_view kLetters = "0123456789abcdefghjkmnpqrstvwxyz";
  std::random_device device("/dev/urandom");
  std::string token;
  for (int i = 0; i < 16; ++i) {
    if (i > 0 && i % 4 == 0) token += '-';
    token += kLetters[device() % kLetters.size()];
  }
  return token;
}

struct WebServer::Reply {
  int status = 0;
  WebContent content;

  static Reply refusal(int status, const std::string& cause) {
    return {status, {"text/plain; charset=utf-8", cause + "\n"}};
  }

  void send(httplib::Response& response) const {
    response.status = status;
    response.set_content(content.body, content.type.c_str());
    if (status == 401) response.set_header("WWW-Authenticate", "Bearer");
  }
};

/// The refusals that come before a request's body is read.
std::optional<WebServer::Reply> WebServer::refuse_unread(const httplib::Request& request) const {
  if (!is_own_name(host_of(request.get_header_value("Host")), address_))
    return Reply::refusal(403, "open this page by its address, or by the name given to --http");
  if (!request.ranges.empty()) return Reply::refusal(416, "ranges are not served");
  if (request.method == "GET" || request.method == "HEAD") return {};
  if (request.method != "POST") return Reply::refusal(405, "only GET and POST are served");
  if (token_.empty())
    return Reply::refusal(405, "commands are off; start the station with --http-commands");
  if (has_modest_body(request)) return {};
  return Reply::refusal(413, kernels::join_text("a POST needs a Content-Length of at most ",
                                                kMostPostedBytes, ", and no encoding"));
}

WebServer::Reply WebServer::reply_to(const httplib::Request& request) const {
  WebRequest asked{request.path, request.params};
  if (request.method == "POST") {
    if (is_from_other_site(request))
      return Reply::refusal(403, "commands are not taken from another site's page");
    if (!is_same_secret(request.get_header_value("Authorization"), "Bearer " + token_))
      return Reply::refusal(401, "that is not the token that the station printed");
    asked.posted = request.body;
  }
  try {
    std::optional<WebContent> content = answer_(asked);
    return content ? Reply{200, std::move(*content)} : Reply::refusal(404, "not found");
  } catch (const std::invalid_argument& fault) {
    return Reply::refusal(400, fault.what());
  } catch (const std::exception& failure) {
    return Reply::refusal(500, failure.what());
  }
}

WebServer::WebServer(WebAddress address, std::string token, Answer answer)
    : address_(std::move(address)),
      token_(std::move(token)),
      answer_(std::move(answer)),
      server_(std::make_unique<httplib::Server>()) {
  configure(*server_);
  server_->set_pre_routing_handler(
      [this](const httplib::Request& request, httplib::Response& response) {
        using enum httplib::Server::HandlerResponse;
        const std::optional<Reply> refusal = refuse_unread(request);
        // The library then reads the body, and calls the handler below.
        if (!refusal && request.method == "POST") return Unhandled;
        (refusal ? *refusal : reply_to(request)).send(response);
        return Handled;
      });
  server_->Post("/[a-z]{1,16}",
                [this](const httplib::Request& request, httplib::Response& response) {
                  reply_to(request).send(response);
                });

  const char* host = address_.host.c_str();
  const int port = address_.port == 0 ? server_->bind_to_any_port(host) : address_.port;
  if (port < 0 || (address_.port != 0 && !server_->bind_to_port(host, port))) {
    throw std::invalid_argument(
        "cannot serve " + hal::printable(url()) +
        ": the port is in use or reserved, or the host is not this machine");
  }
  address_.port = static_cast<std::uint16_t>(port);

  std::packaged_task<bool()> listen([this] { return server_->listen_after_bind(); });
  const std::future<bool> ended = listen.get_future();
  thread_ = std::jthread(std::move(listen));
  // The library ignores a stop that comes before it runs.
  while (!server_->is_running()) {
    if (ended.wait_for(std::chrono::milliseconds(1)) == std::future_status::ready) break;
  }
}

WebServer::~WebServer() {
  server_->stop();
}

std::string WebServer::url() const {
  const bool is_ipv6 = address_.host.find(':') != std::string::npos;
  const std::string host = is_ipv6 ? "[" + address_.host + "]" : address_.host;
  return "http://" + host + ":" + std::to_string(address_.port) + "/";
}

}  // namespace swathe::ground
