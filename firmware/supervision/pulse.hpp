#pragma once

#include <atomic>

namespace swathe::firmware {

/// How a thread shows that it is alive.
class Pulse {
 public:
  void beat() { state_ = State::beaten; }

  /// Until the next beat: the thread has no work, or waits for another that has a pulse too.
  void excuse() { state_ = State::excused; }

  bool has_answered() const { return state_ != State::awaited; }

  void await_next() {
    State beaten = State::beaten;
    state_.compare_exchange_strong(beaten, State::awaited);
  }

 private:
  enum class State { excused, beaten, awaited };
  std::atomic<State> state_ = State::excused;
};

struct Pulses {
  Pulse capture;
  Pulse processing;
  Pulse downlink;
};

}  // namespace swathe::firmware
