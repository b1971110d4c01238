#include "hal/link/zeromq_link.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <thread>

#include <zmq.hpp>

#include "hal/link/endpoint.hpp"
#include "hal/link/sleeper.hpp"

namespace swathe::hal {
namespace {

/// ZeroMQ cannot reorder or recall what it has queued, so the backlog is kept out of it.
constexpr int kQueuedMessages = 16;
constexpr int kFirstRetryMs = 50;
constexpr int kLongestRetryMs = 1000;
/// A radio that fades closes no connection, so TCP must give up by itself.
constexpr int kSilenceS = 60;
/// TCP doubles its wait after each unanswered attempt, up to a minute. Starting again this soon
/// keeps the attempts at most 4 s apart, and still allows a round trip of nearly this long.
constexpr int kConnectTimeoutMs = 10'000;
constexpr std::size_t kFrameBytes = 9;
constexpr std::size_t kCurveBytes = 33;
constexpr const char* kMonitorEndpoint = "inproc://monitor";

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

/// The first `Count` frames of the next message. Any further ones are dropped. `user_id` gets what
/// the Doorkeeper called its sender.
template <std::size_t Count>
std::optional<std::array<std::string, Count>> try_receive(zmq::socket_t& socket,
                                                          std::string* user_id = nullptr) {
  std::array<std::string, Count> frames;
  zmq::message_t frame;
  for (std::size_t i = 0; i == 0 || frame.more(); ++i) {
    if (!uninterrupted([&] { return socket.recv(frame, zmq::recv_flags::dontwait); })) return {};
    if (i < Count) frames[i] = frame.to_string();
  }
  if (user_id != nullptr) {
    const char* text = zmq_msg_gets(frame.handle(), "User-Id");
    *user_id = text == nullptr ? "" : text;
  }
  return frames;
}

void set_key(zmq::socket_t& socket, int option, const std::array<std::uint8_t, 32>& key) {
  if (zmq_setsockopt(socket.handle(), option, key.data(), key.size()) != 0) throw zmq::error_t();
}

zmq::socket_t open_socket(zmq::context_t& context, zmq::socket_type type,
                          const LinkOptions& options) {
  zmq::socket_t socket(context, type);
  socket.set(zmq::sockopt::linger, 0);
  socket.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(options.most_message_bytes));
  socket.set(zmq::sockopt::rcvhwm, kQueuedMessages);
  socket.set(zmq::sockopt::ipv6, options.endpoint.starts_with("tcp://["));
  socket.set(zmq::sockopt::tcp_keepalive, 1);
  socket.set(zmq::sockopt::tcp_keepalive_idle, kSilenceS);
  socket.set(zmq::sockopt::tcp_maxrt, 1000 * kSilenceS);
  if (options.keys) set_key(socket, ZMQ_CURVE_SECRETKEY, options.keys->secret_key);
  return socket;
}

/// Keeps a socket connecting. ZeroMQ does so itself after a lost connection, but gives up for good
/// on a peer that has refused its key or broken the protocol, though the next peer may not.
class Dialer {
 public:
  Dialer(zmq::context_t& context, zmq::socket_t& socket, std::string endpoint)
      : socket_(socket), monitor_(context, zmq::socket_type::pair), endpoint_(std::move(endpoint)) {
    if (zmq_socket_monitor(socket_.handle(), kMonitorEndpoint,
                           ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED |
                               ZMQ_EVENT_CONNECT_RETRIED) != 0) {
      throw zmq::error_t();
    }
    monitor_.connect(kMonitorEndpoint);
    socket_.connect(endpoint_);
  }
  // ZeroMQ's own thread would block for ever on an event that has no reader.
  ~Dialer() { zmq_socket_monitor(socket_.handle(), nullptr, 0); }
  Dialer(const Dialer&) = delete;
  Dialer& operator=(const Dialer&) = delete;

  /// Calls `on_event(connected)` for each thing that has happened to the connection.
  template <class OnEvent>
  void follow(const OnEvent& on_event) {
    while (const auto frames = try_receive<1>(monitor_)) {
      std::uint16_t event = 0;
      std::memcpy(&event, frames->front().data(), sizeof event);
      on_event(event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED);
      given_up_at_ = event == ZMQ_EVENT_DISCONNECTED ? Clock::now() + kPatience : kNever;
    }
    if (Clock::now() < given_up_at_) return;
    given_up_at_ = kNever;
    zmq_disconnect(socket_.handle(), endpoint_.c_str());
    socket_.connect(endpoint_);
  }

  std::chrono::nanoseconds time_to_follow() const { return given_up_at_ - Clock::now(); }
  void* handle() { return monitor_.handle(); }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kPatience{2};
  static constexpr Clock::time_point kNever = Clock::time_point::max();

  zmq::socket_t& socket_;
  zmq::socket_t monitor_;
  std::string endpoint_;
  Clock::time_point given_up_at_ = kNever;
};

zmq::socket_t open_vehicle_socket(zmq::context_t& context, zmq::socket_type type,
                                  const LinkOptions& options) {
  zmq::socket_t socket = open_socket(context, type, options);
  socket.set(zmq::sockopt::immediate, true);
  socket.set(zmq::sockopt::sndhwm, kQueuedMessages);
  socket.set(zmq::sockopt::connect_timeout, kConnectTimeoutMs);
  socket.set(zmq::sockopt::reconnect_ivl, kFirstRetryMs);
  socket.set(zmq::sockopt::reconnect_ivl_max, kLongestRetryMs);
  if (type == zmq::socket_type::xpub) {
    socket.set(zmq::sockopt::xpub_nodrop, true);
    socket.set(zmq::sockopt::xpub_verbose, true);
    // The last packets have left the outbox, so this is their only chance.
    socket.set(zmq::sockopt::linger, 5000);
  }
  if (options.keys) {
    set_key(socket, ZMQ_CURVE_PUBLICKEY, options.keys->public_key);
    set_key(socket, ZMQ_CURVE_SERVERKEY, options.peers.at(0));
  }
  return socket;
}

/// What the vehicle's two kinds of socket share.
class Connector : public VehicleLink {
 public:
  bool send(std::string_view message) final {
    full_ = up_ && !try_send(socket_, message);
    return up_ && !full_;
  }
  std::size_t framing_bytes() const final { return framing_bytes_; }
  void wake() final { sleeper_.wake(); }

 protected:
  Connector(zmq::socket_type type, const LinkOptions& options)
      : socket_(open_vehicle_socket(context_, type, options)),
        dialer_(context_, socket_, options.endpoint),
        framing_bytes_(kFrameBytes + (options.keys ? kCurveBytes : 0)) {}

  zmq::socket_t& socket() { return socket_; }
  Dialer& dialer() { return dialer_; }

  void set_up(bool up) {
    up_ = up;
    if (up) ++connections_;
  }
  std::uint64_t number() const { return up_ ? connections_ : 0; }

  void sleep(std::chrono::nanoseconds timeout) {
    sleeper_.sleep(std::min(timeout, dialer_.time_to_follow()),
                   {{socket_.handle(), -1, full_}, {dialer_.handle()}});
    full_ = false;
  }
  bool is_full() const { return full_; }

 private:
  zmq::context_t context_;
  zmq::socket_t socket_;
  Dialer dialer_;
  Sleeper sleeper_;
  std::size_t framing_bytes_;
  std::uint64_t connections_ = 0;
  bool up_ = false;
  bool full_ = false;
};

class Dealer final : public Connector {
 public:
  explicit Dealer(const LinkOptions& options) : Connector(zmq::socket_type::dealer, options) {}

  std::uint64_t connection() override {
    dialer().follow([this](bool connected) { set_up(connected); });
    return number();
  }

  std::optional<std::string> receive() override {
    auto frames = try_receive<1>(socket());
    if (!frames) return {};
    return std::move(frames->front());
  }

  void wait(std::chrono::nanoseconds timeout) override { sleep(timeout); }
};

/// A PUB socket drops what it is given before a subscription has come, or while it is full. XPUB
/// looks the same from the other end, and tells of both.
class Broadcaster final : public Connector {
 public:
  explicit Broadcaster(const LinkOptions& options) : Connector(zmq::socket_type::xpub, options) {}

  std::uint64_t connection() override {
    dialer().follow([](bool) {});
    while (const auto frames = try_receive<1>(socket())) set_up(frames->front().starts_with('\1'));
    return number();
  }
  std::optional<std::string> receive() override { return {}; }

  // XPUB always says that it can take more, so a full one is tried again after a moment.
  void wait(std::chrono::nanoseconds timeout) override {
    if (is_full()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    sleep(timeout);
  }
};

/// Answers ZeroMQ's question whether a key may connect (ZAP, ZeroMQ RFC 27). Without an answer,
/// CURVE would admit anyone who knows the station's public key.
class Doorkeeper {
 public:
  Doorkeeper(zmq::context_t& context, std::vector<PublicKey> allowed)
      : socket_(context, zmq::socket_type::rep), allowed_(std::move(allowed)) {
    socket_.set(zmq::sockopt::linger, 0);
    socket_.bind("inproc://zeromq.zap.01");
  }

  void answer() {
    while (const auto request = try_receive<7>(socket_)) {
      const auto& [version, id, domain, address, identity, mechanism, key] = *request;
      const auto found = std::ranges::find(allowed_, key, [](const PublicKey& allowed) {
        return std::string(allowed.begin(), allowed.end());
      });
      const bool known = found != allowed_.end();
      if (!known) ++refused_;
      const std::string user_id = known ? key_text(*found) : "";
      for (const std::string_view frame : std::initializer_list<std::string_view>{
               version, id, known ? "200" : "400", "", user_id}) {
        try_send(socket_, frame, zmq::send_flags::sndmore);
      }
      try_send(socket_, "");
    }
  }

  void* handle() { return socket_.handle(); }
  std::uint64_t refused() const { return refused_; }

 private:
  zmq::socket_t socket_;
  std::vector<PublicKey> allowed_;
  std::uint64_t refused_ = 0;
};

/// A ROUTER, or for the mode `pub` a SUB.
class Listener final : public StationLink {
 public:
  explicit Listener(const LinkOptions& options)
      : two_way_(options.mode != LinkMode::pub),
        socket_(open_socket(context_, two_way_ ? zmq::socket_type::router : zmq::socket_type::sub,
                            options)) {
    if (options.keys) {
      doorkeeper_.emplace(context_, options.peers);
      socket_.set(zmq::sockopt::curve_server, true);
    }
    // The last acknowledgements should leave even if the station stops right after them.
    if (two_way_) socket_.set(zmq::sockopt::linger, 200);
    if (two_way_) socket_.set(zmq::sockopt::router_mandatory, true);
    if (!two_way_) socket_.set(zmq::sockopt::subscribe, "");
    socket_.bind(options.endpoint);
  }

  std::string endpoint() const override { return socket_.get(zmq::sockopt::last_endpoint); }

  std::optional<Incoming> receive() override {
    if (doorkeeper_) doorkeeper_->answer();
    auto frames = try_receive<2>(socket_, &last_key_);
    if (!frames) return {};
    if (!two_way_) return Incoming{{}, std::move(frames->front())};
    return Incoming{std::move(frames->front()), std::move(frames->back())};
  }

  std::string last_key() const override { return last_key_; }

  void reply(std::string_view peer, std::string_view message) override { probe(peer, message); }
  bool probe(std::string_view peer, std::string_view message) override {
    try {
      if (two_way_ && try_send(socket_, peer, zmq::send_flags::sndmore)) try_send(socket_, message);
      return true;
    } catch (const zmq::error_t& error) {
      if (error.num() != EHOSTUNREACH) throw;
      return false;
    }
  }
  bool can_reply() const override { return two_way_; }
  std::uint64_t unknown_keys() const override { return doorkeeper_ ? doorkeeper_->refused() : 0; }

  void wait(std::chrono::nanoseconds timeout) override {
    sleeper_.sleep(timeout, {{socket_.handle()}, {doorkeeper_ ? doorkeeper_->handle() : nullptr}});
  }
  void wake() override { sleeper_.wake(); }

 private:
  bool two_way_;
  zmq::context_t context_;
  std::optional<Doorkeeper> doorkeeper_;
  zmq::socket_t socket_;
  Sleeper sleeper_;
  std::string last_key_;
};

template <class Socket>
std::unique_ptr<Socket> open_socket(const LinkOptions& options) {
  try {
    return std::make_unique<Socket>(options);
  } catch (const zmq::error_t& error) {
    refuse_endpoint(options.endpoint, std::string("cannot be used: ") + error.what());
  }
}

}  // namespace

std::unique_ptr<VehicleLink> connect_zeromq(const LinkOptions& options) {
  if (options.mode == LinkMode::pub) return open_socket<Broadcaster>(options);
  return open_socket<Dealer>(options);
}

std::unique_ptr<StationLink> listen_zeromq(const LinkOptions& options) {
  return open_socket<Listener>(options);
}

}  // namespace swathe::hal
