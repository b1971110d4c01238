#pragma once

#include <string_view>

// The log goes to standard error. Any thread may write to it.
namespace swathe::firmware {

/// Until this is called, only warnings are written.
void log_everything();

void log_info(std::string_view message);
void log_warning(std::string_view message);

}  // namespace swathe::firmware
