#pragma once

#include <csignal>
#include <stop_token>
#include <thread>

namespace swathe::hal {

/// While it lives, SIGINT and SIGTERM request a stop instead of ending the process. Make it before
/// any other thread, since threads inherit which signals they leave to it.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  std::stop_token token() const { return source_.get_token(); }

 private:
  sigset_t signals_{};
  sigset_t blocked_before_{};
  std::stop_source source_;
  std::thread listener_;
};

}  // namespace swathe::hal
