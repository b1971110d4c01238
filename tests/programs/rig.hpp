#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "hal/process/child_process.hpp"
#include "kernels/core/executor.hpp"
#include "tests/support/data.hpp"

namespace swathe::test {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

/// Puts --set before each KEY=VALUE.
Words set(const Words& assignments);

/// Waits until `condition` holds. Throws after some minutes, so that no test hangs.
void wait_until(const std::function<bool()>& condition);

/// `swathe` or `swathed`, from the test program's own folder, running.
class Program {
 public:
  explicit Program(const Words& command);

  void signal(int number) const { child_.signal(number); }
  /// Waits for the end, and gives the exit status.
  int status();

  std::string output() const { return streams_.read("out"); }
  std::string errors() const { return streams_.read("err"); }
  void wait_for_log(std::string_view phrase);

  /// The number or text at a pointer such as "/memory/peak_bytes" in the JSON that it printed.
  /// These wait for the end, and throw unless the status is 0.
  double number(const std::string& pointer);
  std::string text(const std::string& pointer);

  /// The highest seen while waiting for it.
  std::size_t peak_resident_bytes() const { return peak_resident_bytes_; }

 private:
  std::string successful_output();

  TemporaryFolder streams_;
  hal::ChildProcess child_;
  std::size_t peak_resident_bytes_ = 0;
};

/// Runs a command, and throws with its message unless it succeeds.
void run(const Words& command);

/// Succeeds if the command gives status 2, no output, and one line with all of `phrases`.
testing::AssertionResult exits_refusing(const Words& command, const Words& phrases);

/// A folder in which to train and fly on one back end. Relative names are in the folder.
class Rig {
 public:
  explicit Rig(kernels::Backend backend = kernels::Backend::cpu);

  std::string path(const std::string& name) const { return folder / name; }

  /// Makes cube.hdr, truth.hdr, and from them a small `model` that trains in a moment.
  void prepare(std::size_t lines, std::size_t samples = 40, std::size_t bands = 16) const;
  void train(const std::string& cube, const std::string& labels, const Words& more = {}) const;

  /// Commands that fly `model`. The map of each goes to the folder `out`.
  Words sim(const std::string& cube = "cube.hdr", const std::string& out = "out") const;
  Words vehicle() const;
  Words station(const std::string& out) const;

  std::vector<kernels::Label> map(const std::string& out = "out") const;
  double accuracy(const std::string& truth) const;

  TemporaryFolder folder;

 private:
  std::string backend_;
};

}  // namespace swathe::test
