#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace swathe::hal {

/// The program of this name in the running program's own folder.
std::filesystem::path sibling_program(const std::string& name);

/// Another program, which ends when the thread that started it does. It has a process group of its
/// own, so a terminal's Ctrl-C reaches only its parent.
class ChildProcess {
 public:
  /// `command` is the program's path and its arguments. Its standard output and error go to files.
  ChildProcess(const std::vector<std::string>& command, const std::filesystem::path& output,
               const std::filesystem::path& errors);
  /// Each NAME=VALUE of `variables` is added to its environment, in place of any of that name.
  ChildProcess(const std::vector<std::string>& command, const std::filesystem::path& output,
               const std::filesystem::path& errors, const std::vector<std::string>& variables);
  /// Kills it if it still runs.
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  pid_t id() const { return pid_; }
  void signal(int number) const;
  /// Its exit status, or 128 plus the number of the signal that ended it. Nothing while it runs.
  std::optional<int> poll();

 private:
  void reap(int options);

  pid_t pid_ = -1;
  std::optional<int> status_;
};

}  // namespace swathe::hal
