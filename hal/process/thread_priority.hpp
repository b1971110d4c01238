#pragma once

#include <string_view>

namespace swathe::hal {

enum class ThreadPriority { normal, raised, real_time };

/// Names the calling thread, and puts it ahead of all ordinary work, as far as the system allows.
ThreadPriority run_thread_urgently(const char* name);

std::string_view to_string(ThreadPriority priority);

}  // namespace swathe::hal
