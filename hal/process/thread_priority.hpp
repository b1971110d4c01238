#pragma once

#include <string_view>

namespace swathe::hal {

enum class ThreadPriority { normal, raised, real_time };

/// Names the calling thread, and puts it ahead of all ordinary work, as far as the system allows.
ThreadPriority run_thread_urgently(const char* name);

/// Names the calling thread, and lets ordinary work have about nine tenths of a core that both
/// want.
void run_thread_in_background(const char* name);

std::string_view to_string(ThreadPriority priority);

}  // namespace swathe::hal
