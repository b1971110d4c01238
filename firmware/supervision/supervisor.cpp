#include "firmware/supervision/supervisor.hpp"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <string>
#include <utility>

#include "firmware/supervision/log.hpp"

namespace swathe::firmware {
namespace {

constexpr int kRoundsPerTimeout = 8;
/// The silent thread is named while there is still time to log it.
constexpr int kRoundsBeforeWarning = 6;

struct Watched {
  const char* name;
  Pulse& pulse;
};

void watch(hal::Watchdog& watchdog, std::chrono::microseconds round, Pulses& pulses,
           const std::function<void()>& prod, const std::stop_token& stop) {
  const std::array<Watched, 3> threads{{{"capture", pulses.capture},
                                        {"processing", pulses.processing},
                                        {"downlink", pulses.downlink}}};
  const auto is_silent = [](const Watched& thread) { return !thread.pulse.has_answered(); };
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  for (int unfed_rounds = 0; !stop.stop_requested();) {
    if (std::ranges::none_of(threads, is_silent)) {
      watchdog.feed();
      unfed_rounds = 0;
      for (const Watched& thread : threads) thread.pulse.await_next();
    } else if (++unfed_rounds == kRoundsBeforeWarning) {
      for (const Watched& thread : threads) {
        if (is_silent(thread)) log_warning(std::string(thread.name) + " does not answer");
      }
    }
    prod();
    stopped.wait_for(lock, stop, round, [] { return false; });
  }
}

}  // namespace

std::jthread supervise(hal::Watchdog* watchdog, Pulses& pulses, std::function<void()> prod) {
  if (watchdog == nullptr) return {};
  watchdog->ready();
  const auto timeout = watchdog->timeout();
  if (!timeout) return {};
  return std::jthread([=, &pulses, prod = std::move(prod)](const std::stop_token& stop) {
    watch(*watchdog, *timeout / kRoundsPerTimeout, pulses, prod, stop);
  });
}

}  // namespace swathe::firmware
