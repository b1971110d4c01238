#include "hal/sensor/camera_status.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace swathe::hal {
namespace {

constexpr auto kUntilFurtherNotice = std::chrono::nanoseconds::max();
/// So that one good frame among many bad ones does not make the state flap.
constexpr std::chrono::seconds kFailureHold{2};
constexpr std::uint64_t kRefusalsToFail = 32;
constexpr std::uint64_t kFirstRefusalsToFail = 3;

}  // namespace

void CameraStatus::degrade(const std::string& reason, const std::string& text) {
  if (hold(reason, text)) warn_(text);
}

void CameraStatus::fail(const std::string& reason, const std::string& text) {
  is_failing_ = true;
  std::unique_lock lock(mutex_);
  const Fault before =
      std::exchange(faults_[reason], {text, kUntilFurtherNotice, kUntilFurtherNotice});
  lock.unlock();
  if (before.text != text || before.degraded_until < clock_.now()) warn_(text);
}

void CameraStatus::set_settings(const std::vector<Condition>& settings) {
  for (const Condition& setting : settings) {
    if (std::ranges::find(settings_, setting) == settings_.end()) warn_(setting.text);
  }
  const std::scoped_lock lock(mutex_);
  settings_ = settings;
}

void CameraStatus::count_good_frame() {
  refused_in_a_row_ = 0;
  has_good_frame_ = true;
  if (!std::exchange(is_failing_, false)) return;
  const std::chrono::nanoseconds now = clock_.now();
  const std::scoped_lock lock(mutex_);
  for (auto& [reason, fault] : faults_) {
    if (fault.failed_until != kUntilFurtherNotice) continue;
    fault.failed_until = now + kFailureHold;
    fault.degraded_until = now + kHold;
  }
}

void CameraStatus::count_refused_frame(const std::string& cause) {
  // Ever more rarely, so that a stream of rubbish cannot fill the log.
  if (std::has_single_bit(++refused_)) {
    warn_("refused a frame of the camera (" + std::to_string(refused_) + " so far): " + cause);
  }
  hold("refused_frames", "a frame was refused: " + cause);
  if (++refused_in_a_row_ == (has_good_frame_ ? kRefusalsToFail : kFirstRefusalsToFail)) {
    fail("refused_frames", "one frame after another was refused: " + cause);
  }
}

std::vector<Condition> CameraStatus::conditions() const {
  const std::chrono::nanoseconds now = clock_.now();
  const std::scoped_lock lock(mutex_);
  std::vector<Condition> all;
  for (const auto& [reason, fault] : faults_) {
    if (now >= fault.degraded_until) continue;
    const PartState state = now < fault.failed_until ? PartState::failed : PartState::degraded;
    all.push_back({"camera", state, reason, fault.text});
  }
  for (const Condition& setting : settings_) {
    if (setting.state != PartState::good) all.push_back(setting);
  }
  return all;
}

bool CameraStatus::hold(const std::string& reason, const std::string& text) {
  const std::chrono::nanoseconds now = clock_.now();
  const std::scoped_lock lock(mutex_);
  Fault& fault = faults_[reason];
  const bool is_new = now >= fault.degraded_until;
  if (is_new) fault.text = text;
  fault.degraded_until = std::max(fault.degraded_until, now + kHold);
  return is_new;
}

}  // namespace swathe::hal
