#include "hal/link/sleeper.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <vector>

#include <sys/eventfd.h>
#include <unistd.h>
#include <zmq.h>

namespace swathe::hal {

Sleeper::Sleeper() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (event_ < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
}

Sleeper::~Sleeper() {
  close(event_);
}

void Sleeper::sleep(std::chrono::nanoseconds timeout, std::initializer_list<Watch> watches) const {
  std::vector<zmq_pollitem_t> items{{nullptr, event_, ZMQ_POLLIN, 0}};
  for (const Watch& watch : watches) {
    if (watch.socket == nullptr && watch.descriptor < 0) continue;
    const short events = watch.output_too ? ZMQ_POLLIN | ZMQ_POLLOUT : ZMQ_POLLIN;
    items.push_back({watch.socket, watch.descriptor, events, 0});
  }
  const auto limit = std::chrono::ceil<std::chrono::milliseconds>(
      std::clamp<std::chrono::nanoseconds>(timeout, {}, std::chrono::hours(24)));
  if (zmq_poll(items.data(), static_cast<int>(items.size()), limit.count()) < 0 && errno != EINTR) {
    throw std::system_error(errno, std::generic_category(), "zmq_poll");
  }
  eventfd_t count = 0;
  if (items[0].revents != 0) eventfd_read(event_, &count);
}

void Sleeper::wake() const {
  eventfd_write(event_, 1);
}

}  // namespace swathe::hal
