#pragma once

#include <stop_token>

// No thread may leave others waiting for it.
namespace swathe::firmware {

/// Runs `body`. If it throws, the other threads are stopped first, or they would wait for ever.
template <class Body>
auto or_stop(const std::stop_source& stop, const Body& body) {
  try {
    return body();
  } catch (...) {
    std::stop_source(stop).request_stop();
    throw;
  }
}

/// Closes a queue when the thread at one of its ends leaves, by whatever way.
template <class Queue>
class Closer {
 public:
  explicit Closer(Queue& queue) : queue_(queue) {}
  ~Closer() { queue_.close(); }
  Closer(const Closer&) = delete;
  Closer& operator=(const Closer&) = delete;

 private:
  Queue& queue_;
};

}  // namespace swathe::firmware
