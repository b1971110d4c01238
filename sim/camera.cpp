#include "sim/camera.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "sim/feed.hpp"

namespace swathe::sim {
namespace {

using namespace std::chrono_literals;

struct SwitchedOff : std::exception {};

/// Real time, in which any sleep can be cut short.
class StoppableClock final : public hal::Clock {
 public:
  explicit StoppableClock(std::stop_token stop) : stop_(std::move(stop)) {}

  std::chrono::nanoseconds now() const override { return hal::monotonic_clock().now(); }

  void sleep_until(std::chrono::nanoseconds time) override {
    do {
      if (stop_.stop_requested()) throw SwitchedOff();
      hal::monotonic_clock().sleep_until(std::min<std::chrono::nanoseconds>(time, now() + 50ms));
    } while (now() < time);
  }

 private:
  std::stop_token stop_;
};

class Cable final : public hal::StreamOutlet {
 public:
  Cable(std::unique_ptr<hal::StreamOutlet> outlet, bool paced, hal::Clock& clock)
      : outlet_(std::move(outlet)), paced_(paced), clock_(clock) {}

  void send(std::span<const std::byte> message) override {
    last_ = message;
    while (!try_send() && !(paced_ && heard_)) clock_.sleep_until(clock_.now());
  }

  void finish() override {
    for (;; try_send()) clock_.sleep_until(clock_.now() + 50ms);
  }

 private:
  bool try_send() {
    try {
      outlet_->send(last_);
    } catch (const std::runtime_error&) {
      return false;
    }
    return heard_ = true;
  }

  std::unique_ptr<hal::StreamOutlet> outlet_;
  bool paced_;
  hal::Clock& clock_;
  std::span<const std::byte> last_;
  bool heard_ = false;
};

}  // namespace

Camera::Camera(std::shared_ptr<hal::LineSensor> source, double line_rate_hz,
               const CameraFaults& faults, const std::string& endpoint)
    : playing_(
          std::async(std::launch::async, [=, source = std::move(source), stop = stop_.get_token()] {
            StoppableClock clock(stop);
            Cable cable(hal::open_stream_outlet(endpoint, source->info().format.line_bytes(), 1ms),
                        line_rate_hz > 0, clock);
            feed(*source, cable, {line_rate_hz, faults}, clock);
          })) {}

void Camera::check() {
  if (playing_.valid() && playing_.wait_for(0s) == std::future_status::ready) playing_.get();
}

}  // namespace swathe::sim
