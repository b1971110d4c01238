#include "hal/link/zeromq_link.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <stdexcept>
#include <system_error>

#include <sys/eventfd.h>
#include <unistd.h>
#include <zmq.hpp>

namespace swathe::hal {
namespace {

/// ZeroMQ cannot reorder or recall what it has queued, so the backlog is kept out of it.
constexpr int kQueuedMessages = 16;
constexpr int kFirstRetryMs = 50;
constexpr int kLongestRetryMs = 1000;
constexpr const char* kMonitorEndpoint = "inproc://monitor";

[[noreturn]] void refuse(const std::string& endpoint, std::string_view cause) {
  throw std::invalid_argument("the endpoint '" + endpoint + "' " + std::string(cause));
}

/// Repeats a call that a signal interrupted.
template <class Call>
auto uninterrupted(const Call& call) {
  for (;;) {
    try {
      return call();
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

bool try_send(zmq::socket_t& socket, std::string_view bytes,
              zmq::send_flags flags = zmq::send_flags::none) {
  return uninterrupted([&] {
    return socket.send(zmq::buffer(bytes), flags | zmq::send_flags::dontwait).has_value();
  });
}

/// The first `Count` frames of the next message. Any further ones are dropped.
template <std::size_t Count>
std::optional<std::array<std::string, Count>> try_receive(zmq::socket_t& socket) {
  std::array<std::string, Count> frames;
  zmq::message_t frame;
  for (std::size_t i = 0; i == 0 || frame.more(); ++i) {
    if (!uninterrupted([&] { return socket.recv(frame, zmq::recv_flags::dontwait); })) return {};
    if (i < Count) frames[i] = frame.to_string();
  }
  return frames;
}

/// Sleeps on sockets in a way that another thread can end.
class Sleeper {
 public:
  Sleeper() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (event_ < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
  }
  ~Sleeper() { close(event_); }
  Sleeper(const Sleeper&) = delete;
  Sleeper& operator=(const Sleeper&) = delete;

  template <class... Items>
  void sleep(std::chrono::nanoseconds timeout, Items... sockets) const {
    using std::chrono::milliseconds;
    std::array items{zmq::pollitem_t{nullptr, event_, ZMQ_POLLIN, 0}, sockets...};
    const milliseconds limit = timeout == kForever
                                   ? milliseconds(-1)
                                   : std::max(std::chrono::ceil<milliseconds>(timeout), {});
    uninterrupted([&] { return zmq::poll(items.data(), items.size(), limit); });
    eventfd_t count = 0;
    if (items[0].revents != 0) eventfd_read(event_, &count);
  }

  void wake() const { eventfd_write(event_, 1); }

 private:
  int event_;
};

zmq::socket_t open_socket(zmq::context_t& context, zmq::socket_type type,
                          const ZeroMqOptions& options) {
  zmq::socket_t socket(context, type);
  socket.set(zmq::sockopt::linger, 0);
  socket.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(options.most_message_bytes));
  socket.set(zmq::sockopt::rcvhwm, kQueuedMessages);
  socket.set(zmq::sockopt::ipv6, options.endpoint.starts_with("tcp://["));
  return socket;
}

class Dealer final : public VehicleLink {
 public:
  explicit Dealer(const ZeroMqOptions& options)
      : socket_(open_socket(context_, zmq::socket_type::dealer, options)) {
    socket_.set(zmq::sockopt::immediate, true);
    socket_.set(zmq::sockopt::sndhwm, kQueuedMessages);
    socket_.set(zmq::sockopt::reconnect_ivl, kFirstRetryMs);
    socket_.set(zmq::sockopt::reconnect_ivl_max, kLongestRetryMs);
    if (zmq_socket_monitor(socket_.handle(), kMonitorEndpoint,
                           ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED) != 0) {
      throw zmq::error_t();
    }
    monitor_.connect(kMonitorEndpoint);
    socket_.connect(options.endpoint);
  }
  // ZeroMQ's own thread would block for ever on an event that has no reader.
  ~Dealer() override { zmq_socket_monitor(socket_.handle(), nullptr, 0); }

  std::uint64_t connection() override {
    while (const auto frames = try_receive<1>(monitor_)) {
      std::uint16_t event = 0;
      std::memcpy(&event, frames->front().data(), sizeof event);
      up_ = event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
      if (up_) ++connections_;
    }
    return up_ ? connections_ : 0;
  }

  bool send(std::string_view message) override {
    full_ = up_ && !try_send(socket_, message);
    return up_ && !full_;
  }

  std::optional<std::string> receive() override {
    auto frames = try_receive<1>(socket_);
    if (!frames) return {};
    return std::move(frames->front());
  }

  void wait(std::chrono::nanoseconds timeout) override {
    const short events = full_ ? ZMQ_POLLIN | ZMQ_POLLOUT : ZMQ_POLLIN;
    sleeper_.sleep(timeout, zmq::pollitem_t{socket_.handle(), 0, events, 0},
                   zmq::pollitem_t{monitor_.handle(), 0, ZMQ_POLLIN, 0});
    full_ = false;
  }
  void wake() override { sleeper_.wake(); }

 private:
  zmq::context_t context_;
  zmq::socket_t monitor_{context_, zmq::socket_type::pair};
  zmq::socket_t socket_;
  Sleeper sleeper_;
  std::uint64_t connections_ = 0;
  bool up_ = false;
  bool full_ = false;
};

class Router final : public StationLink {
 public:
  explicit Router(const ZeroMqOptions& options)
      : socket_(open_socket(context_, zmq::socket_type::router, options)) {
    // The last acknowledgements should leave even if the station stops right after them.
    socket_.set(zmq::sockopt::linger, 200);
    socket_.bind(options.endpoint);
  }

  std::string endpoint() const override { return socket_.get(zmq::sockopt::last_endpoint); }

  std::optional<Incoming> receive() override {
    auto frames = try_receive<2>(socket_);
    if (!frames) return {};
    return Incoming{std::move(frames->front()), std::move(frames->back())};
  }

  void reply(std::string_view peer, std::string_view message) override {
    if (try_send(socket_, peer, zmq::send_flags::sndmore)) try_send(socket_, message);
  }

  void wait(std::chrono::nanoseconds timeout) override {
    sleeper_.sleep(timeout, zmq::pollitem_t{socket_.handle(), 0, ZMQ_POLLIN, 0});
  }
  void wake() override { sleeper_.wake(); }

 private:
  zmq::context_t context_;
  zmq::socket_t socket_;
  Sleeper sleeper_;
};

template <class Socket>
std::unique_ptr<Socket> open_link(const ZeroMqOptions& options) {
  try {
    return std::make_unique<Socket>(options);
  } catch (const zmq::error_t& error) {
    refuse(options.endpoint, std::string("cannot be used: ") + error.what());
  }
}

}  // namespace

// ZeroMQ would take port 70000 for 4464, and retry a hopeless address for ever.
void check_endpoint(const std::string& endpoint, bool listening) {
  if (endpoint.starts_with("ipc://")) return;
  constexpr std::string_view kTcp = "tcp://";
  const std::size_t colon = endpoint.rfind(':');
  if (!endpoint.starts_with(kTcp) || colon <= kTcp.size()) {
    refuse(endpoint, "is neither tcp://HOST:PORT nor ipc://PATH");
  }
  const std::string_view text = std::string_view(endpoint).substr(colon + 1);
  if (listening && (text == "*" || text == "0")) return;
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
  if (error != std::errc{} || end != text.end() || port == 0) {
    refuse(endpoint, "needs a port from 1 to 65535");
  }
}

std::unique_ptr<VehicleLink> connect_zeromq(const ZeroMqOptions& options) {
  check_endpoint(options.endpoint, false);
  return open_link<Dealer>(options);
}

std::unique_ptr<StationLink> listen_zeromq(const ZeroMqOptions& options) {
  check_endpoint(options.endpoint, true);
  return open_link<Router>(options);
}

}  // namespace swathe::hal
