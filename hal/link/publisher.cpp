#include "hal/link/publisher.hpp"

#include <stdexcept>

#include <zmq.hpp>

#include "hal/link/endpoint.hpp"

namespace swathe::hal {
namespace {

constexpr int kLingerMs = 500;
/// A subscriber sends only the topics that it wants.
constexpr std::int64_t kMostTopicBytes = 1024;

}  // namespace

struct Publisher::Socket {
  zmq::context_t context;
  zmq::socket_t pub{context, zmq::socket_type::pub};
};

Publisher::Publisher(const std::string& endpoint) : socket_(std::make_unique<Socket>()) {
  parse_endpoint(endpoint, true);
  zmq::socket_t& pub = socket_->pub;
  pub.set(zmq::sockopt::linger, kLingerMs);
  pub.set(zmq::sockopt::sndhwm, kQueuedMessages);
  pub.set(zmq::sockopt::maxmsgsize, kMostTopicBytes);
  pub.set(zmq::sockopt::ipv6, endpoint.starts_with("tcp://["));
  try {
    pub.bind(endpoint);
  } catch (const zmq::error_t& error) {
    throw std::invalid_argument("the endpoint '" + endpoint + "' cannot be used: " + error.what());
  }
}

Publisher::~Publisher() = default;

std::string Publisher::endpoint() const {
  return socket_->pub.get(zmq::sockopt::last_endpoint);
}

void Publisher::send(std::initializer_list<std::string_view> frames) {
  std::size_t left = frames.size();
  for (const std::string_view frame : frames) {
    socket_->pub.send(zmq::buffer(frame),
                      --left > 0 ? zmq::send_flags::sndmore : zmq::send_flags::none);
  }
}

}  // namespace swathe::hal
