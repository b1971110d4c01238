#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "config/mission.hpp"
#include "ground/cli/options.hpp"
#include "kernels/core/executor.hpp"

namespace swathe::ground {

/// Adds the progress bar, warnings and this process's memory limit.
kernels::ExecutorOptions for_console(kernels::ExecutorOptions options);

/// -c, --set, --backend and --threads, for the commands that read a mission.
class MissionArguments {
 public:
  void declare(Options& options);

  /// Empty if none was given.
  const std::filesystem::path& file() const { return file_; }
  void default_to(const std::filesystem::path& file) {
    if (file_.empty()) file_ = file;
  }
  /// KEY=VALUE for each --set, and after them for --backend and --threads.
  const std::vector<std::string>& overrides() const { return overrides_; }

  config::Mission load() const;

 private:
  std::filesystem::path file_;
  std::vector<std::string> overrides_;
};

/// Adds up the time that kernels take, for `compute_seconds`.
class Stopwatch {
 public:
  /// Calls `work`, and gives its result.
  auto time(const auto& work) {
    const Lap lap{total_};
    return work();
  }

  double seconds() const { return total_.count(); }

 private:
  struct Lap {
    std::chrono::duration<double>& total;
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    ~Lap() { total += std::chrono::steady_clock::now() - start; }
  };

  std::chrono::duration<double> total_{};
};

}  // namespace swathe::ground
