#include "hal/process/thread_priority.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

namespace swathe::hal {

ThreadPriority run_thread_urgently(const char* name) {
  // Below the kernel's interrupt threads, at 50, which deliver the lines.
  constexpr sched_param kRealTime{.sched_priority = 10};
  constexpr int kNiceness = -10;
  pthread_setname_np(pthread_self(), name);
  if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &kRealTime) == 0)
    return ThreadPriority::real_time;
  // On Linux, niceness belongs to each thread.
  return setpriority(PRIO_PROCESS, gettid(), kNiceness) == 0 ? ThreadPriority::raised
                                                             : ThreadPriority::normal;
}

void run_thread_in_background(const char* name) {
  constexpr int kStep = 10;
  pthread_setname_np(pthread_self(), name);
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + kStep);
}

std::string_view to_string(ThreadPriority priority) {
  if (priority == ThreadPriority::real_time) return "real-time";
  return priority == ThreadPriority::raised ? "raised" : "normal";
}

}  // namespace swathe::hal
