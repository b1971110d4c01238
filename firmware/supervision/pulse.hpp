#pragma once

#include <atomic>

namespace swathe::firmware {

/// How a thread shows that it is alive.
class Pulse {
 public:
  void beat() { state_ = State::beaten; }

  /// Until the next beat: the thread has no work, or waits for another that has a pulse too.
  void suspend() { state_ = State::suspended; }

  bool has_answered() const { return state_ != State::awaited; }

  void await_next() {
    State beaten = State::beaten;
    state_.compare_exchange_strong(beaten, State::awaited);
  }

 private:
  enum class State { suspended, beaten, awaited };
  std::atomic<State> state_ = State::suspended;
};

struct Pulses {
  Pulse capture;
  Pulse processing;
  Pulse downlink;
};

}  // namespace swathe::firmware
