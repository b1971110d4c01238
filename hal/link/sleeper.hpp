#pragma once

#include <chrono>
#include <initializer_list>

namespace swathe::hal {

/// Sleeps on sockets in a way that another thread can end.
class Sleeper {
 public:
  /// A ZeroMQ socket, a descriptor or neither. It is watched for input.
  struct Watch {
    void* socket = nullptr;
    int descriptor = -1;
    bool output_too = false;
  };

  Sleeper();
  ~Sleeper();
  Sleeper(const Sleeper&) = delete;
  Sleeper& operator=(const Sleeper&) = delete;

  void sleep(std::chrono::nanoseconds timeout, std::initializer_list<Watch> watches) const;
  /// Ends the current or the next sleep.
  void wake() const;

 private:
  int event_;
};

}  // namespace swathe::hal
