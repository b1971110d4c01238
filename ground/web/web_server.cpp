#include "ground/web/web_server.hpp"

#include <future>
#include <limits>
#include <stdexcept>

#include <arpa/inet.h>
#include <httplib.h>

#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

constexpr std::size_t kThreads = 8;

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

struct Reply {
  int status = 0;
  WebContent content;
};

Reply refusal(int status, const std::string& cause) {
  return {status, {"text/plain; charset=utf-8", cause + "\n"}};
}

Reply reply_to(const httplib::Request& request, const WebAddress& address,
               const WebServer::Answer& answer) {
  if (!is_own_name(host_of(request.get_header_value("Host")), address)) {
    return refusal(403, "open this page by its address, or by the name given to --http");
  }
  if (request.method != "GET" && request.method != "HEAD")
    return refusal(405, "only GET is served");
  if (!request.ranges.empty()) return refusal(416, "ranges are not served");
  try {
    std::optional<WebContent> content = answer({request.path, request.params});
    return content ? Reply{200, std::move(*content)} : refusal(404, "not found");
  } catch (const std::invalid_argument& fault) {
    return refusal(400, fault.what());
  }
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
  server.set_default_headers(
      {{"Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'"},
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

WebServer::WebServer(WebAddress address, Answer answer)
    : address_(std::move(address)), server_(std::make_unique<httplib::Server>()) {
  configure(*server_);
  // This comes before a request's body is read, so none ever is.
  server_->set_pre_routing_handler(
      [this, answer = std::move(answer)](const httplib::Request& request,
                                         httplib::Response& response) {
        const Reply reply = reply_to(request, address_, answer);
        response.status = reply.status;
        response.set_content(reply.content.body, reply.content.type.c_str());
        return httplib::Server::HandlerResponse::Handled;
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
