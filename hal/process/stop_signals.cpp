#include "hal/process/stop_signals.hpp"

#include <pthread.h>

namespace swathe::hal {

StopSignals::StopSignals() {
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals_, &blocked_before_);
  listener_ = std::thread([this] {
    int signal = 0;
    sigwait(&signals_, &signal);
    source_.request_stop();
  });
}

StopSignals::~StopSignals() {
  const bool stopping = source_.stop_requested();
  pthread_kill(listener_.native_handle(), SIGINT);
  listener_.join();
  // Signals often come twice, to a process and to its group. The second must not cut short the
  // clean exit that the first began.
  if (!stopping) pthread_sigmask(SIG_SETMASK, &blocked_before_, nullptr);
}

}  // namespace swathe::hal
