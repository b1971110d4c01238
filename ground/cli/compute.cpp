#include "ground/cli/compute.hpp"

#include "ground/cli/console.hpp"
#include "ground/system/memory_limit.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {

kernels::ExecutorOptions for_console(kernels::ExecutorOptions options) {
  options.memory_limit_bytes = memory_limit_bytes();
  options.on_progress = show_progress;
  options.on_warning = warn;
  return options;
}

void MissionArguments::declare(Options& options) {
  options.path("-c,--config", file_, "The mission file; without one, the defaults");
  options
      .custom("--set", "KEY=VALUE", "Change one key of the mission", "KEY=VALUE",
              [this](const std::string& text) {
                return overrides_.emplace_back(text).find('=') != text.npos;
              })
      .repeated();
  options.custom("--backend", "auto|cpu|cuda", "Short for --set compute.backend=...",
                 "one of auto, cpu, cuda", [this](const std::string& text) {
                   const std::string name = hal::lower_case(text);
                   overrides_.push_back("compute.backend=" + name);
                   return name == "auto" || name == "cpu" || name == "cuda";
                 });
  options.custom("--threads", "N", "Short for --set compute.threads=...",
                 "a whole number from 0 to 1024", [this](const std::string& text) {
                   overrides_.push_back("compute.threads=" + text);
                   return hal::parse_count(text).value_or(SIZE_MAX) <= 1024;
                 });
}

config::Mission MissionArguments::load() const {
  return config::load_mission(file_.empty() ? std::nullopt : std::optional(file_), overrides_);
}

}  // namespace swathe::ground
