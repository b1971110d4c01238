#include "firmware/supervision/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace swathe::firmware {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("swathed", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%H:%M:%S.%e %l: %v");
    made.set_level(spdlog::level::warn);
    return made;
  }();
  return instance;
}

void write(spdlog::level::level_enum level, std::string_view message) {
  logger().log(level, spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace

void log_everything() {
  logger().set_level(spdlog::level::info);
}

void log_info(std::string_view message) {
  write(spdlog::level::info, message);
}

void log_warning(std::string_view message) {
  write(spdlog::level::warn, message);
}

}  // namespace swathe::firmware
