#include "hal/pose/mavlink_pose.hpp"

#include <mutex>
#include <thread>

#include "hal/pose/autopilot.hpp"
#include "hal/pose/mavlink_bus.hpp"
#include "hal/pose/mavlink_port.hpp"

namespace swathe::hal {
namespace {

constexpr std::chrono::milliseconds kReceiveTimeout{100};
constexpr std::chrono::seconds kGreetingInterval{1};

class MavlinkPose final : public PoseSource, public MavlinkBus {
 public:
  MavlinkPose(const PoseOptions& options, const Clock& clock)
      : port_(options.mavlink, options.baud),
        clock_(clock),
        autopilot_(options),
        listener_([this](const std::stop_token& stop) { listen(stop); }) {}

  std::optional<Pose> pose_of(const LineInfo& line) const override {
    const std::scoped_lock lock(mutex_);
    return autopilot_.pose_of(line);
  }

  std::vector<Condition> conditions() const override {
    const std::scoped_lock lock(mutex_);
    std::vector<Condition> conditions = autopilot_.conditions();
    for (Condition& condition : conditions) {
      if (condition.reason == "silent" && !trouble_.empty())
        condition.text += " (" + trouble_ + ")";
    }
    return conditions;
  }

  std::optional<std::chrono::nanoseconds> date_of_zero() const override {
    const std::scoped_lock lock(mutex_);
    return autopilot_.date_of_zero();
  }

  void attach(MavlinkComponent* component) override {
    const std::scoped_lock lock(component_mutex_);
    component_ = component;
  }

 private:
  void listen(const std::stop_token& stop) {
    // An autopilot that is already talking first gets a second to give us its system's id.
    std::chrono::nanoseconds greet_at = clock_.now();
    if (!port_.calls_out()) greet_at += kGreetingInterval;
    while (!stop.stop_requested()) {
      receive();
      serve_component();
      if (clock_.now() < greet_at) continue;
      greet_at = clock_.now() + kGreetingInterval;
      port_.reopen_if_closed();
      greet();
    }
  }

  void receive() {
    const std::string bytes = port_.receive(kReceiveTimeout);
    const std::chrono::nanoseconds now = clock_.now();
    const std::scoped_lock lock(mutex_);
    const std::uint64_t heard = autopilot_.messages_heard();
    autopilot_.hear(bytes, now);
    autopilot_.assess(now);
    trouble_ = port_.trouble();
    if (autopilot_.messages_heard() > heard) {
      port_.answer_last_sender();
    } else if (autopilot_.is_silent(now)) {
      port_.answer_anyone();
    }
  }

  /// Only this thread changes the autopilot, so it may read without the lock that poses wait for.
  void serve_component() {
    const std::scoped_lock lock(component_mutex_);
    if (component_ == nullptr) return;
    const std::chrono::nanoseconds now = clock_.now();
    for (const mavlink::Message& message :
         component_->exchange(autopilot_.commands(), autopilot_.vehicle(now), now)) {
      port_.send(autopilot_.frame(message));
    }
  }

  /// A greeting that does not get through is made up for by the next.
  void greet() {
    std::unique_lock lock(mutex_);
    const std::string greeting = autopilot_.greeting();
    const std::string enquiry = autopilot_.enquiry(clock_.now());
    lock.unlock();
    port_.send(greeting);
    port_.send(enquiry);
  }

  MavlinkPort port_;  ///< The listener's alone.
  const Clock& clock_;
  mutable std::mutex mutex_;
  Autopilot autopilot_;
  std::string trouble_;
  std::mutex component_mutex_;
  MavlinkComponent* component_ = nullptr;
  std::jthread listener_;
};

}  // namespace

std::unique_ptr<PoseSource> open_mavlink(const PoseOptions& options, const Clock& clock) {
  return std::make_unique<MavlinkPose>(options, clock);
}

}  // namespace swathe::hal
