#include "sim/radio.hpp"

#include <stdexcept>
#include <thread>

#include "hal/clock/clock.hpp"

namespace swathe::sim {
namespace {

constexpr std::chrono::milliseconds kTick{2};

}  // namespace

std::unique_ptr<hal::StationLink> listen_again(const hal::LinkOptions& options) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  for (;; std::this_thread::sleep_for(kTick)) {
    try {
      return hal::listen_link(options);
    } catch (const std::invalid_argument&) {
      if (std::chrono::steady_clock::now() > deadline) throw;
    }
  }
}

Radio::Radio(RadioFaults faults, hal::LinkOptions near, const hal::LinkOptions& far,
             const ScenarioClock* scenario_clock)
    : faults_(std::move(faults)),
      scenario_clock_(scenario_clock),
      near_options_(std::move(near)),
      near_(hal::listen_link(near_options_)),
      far_(hal::connect_link(far)),
      down_(faults_, 2 * faults_.seed),
      up_(faults_, 2 * faults_.seed + 1) {
  near_options_.endpoint = near_->endpoint();
  thread_ = std::async(std::launch::async, &Radio::run, this, stop_.get_token());
}

bool Radio::is_busy() const {
  if (thread_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) thread_.get();
  return busy_;
}

void Radio::run(const std::stop_token& stop) {
  const hal::Clock& clock = hal::monotonic_clock();
  const std::chrono::nanoseconds start = clock.now();
  // Datagrams have no connection to drop, and a port that is let go may be taken.
  const bool keeps_socket = near_options_.endpoint.starts_with("udp://");
  for (std::uint64_t connection = 0; !stop.stop_requested(); std::this_thread::sleep_for(kTick)) {
    const std::chrono::nanoseconds now = clock.now() - start;
    const std::uint64_t before = std::exchange(connection, far_->connection());
    const auto date = std::chrono::system_clock::now().time_since_epoch();
    const bool is_out =
        faults_.outages.at(scenario_clock_ != nullptr ? scenario_clock_->now() : now, date).inside;
    if (connection != 0 && connection == before && !is_out) {
      if (!near_) near_ = listen_again(near_options_);
      relay(now);
    } else {
      while (keeps_socket && near_->receive()) {
      }
      if (!keeps_socket) near_.reset();
      down_.clear();
      up_.clear();
    }
    busy_ = !down_.empty() || !down_.is_ready(now);
  }
}

void Radio::relay(std::chrono::nanoseconds now) {
  while (down_.is_ready(now)) {
    std::optional<hal::StationLink::Incoming> incoming = near_->receive();
    if (!incoming) break;
    vehicle_ = incoming->peer;
    down_.put(std::move(incoming->message), now);
  }
  while (up_.is_ready(now)) {
    std::optional<std::string> packet = far_->receive();
    if (!packet) break;
    up_.put(std::move(*packet), now);
  }
  while (down_.arrived(now) != nullptr && far_->send(*down_.arrived(now))) down_.pop();
  for (; up_.arrived(now) != nullptr; up_.pop()) near_->reply(vehicle_, *up_.arrived(now));
}

}  // namespace swathe::sim
