#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "hal/process/child_process.hpp"

namespace swathe::ground {

/// The real swathed, as a child whose power can be cut.
class SimulatedVehicle {
 public:
  /// `variables` are added to its environment, and its output goes to files in `folder`. It starts
  /// once it has power.
  SimulatedVehicle(std::vector<std::string> command, std::vector<std::string> variables,
                   const std::filesystem::path& folder);

  void set_power(bool on);
  bool is_running() const { return child_.has_value(); }
  std::size_t power_cuts() const { return power_cuts_; }
  /// Asks it to end, as a signal would.
  void stop();
  /// Ends it as a failure would. It is started again after the pause that systemd would make.
  void fail();
  /// Lets one more failure of its own count as `fail` does, and not as an error.
  void expect_failure() { ++failures_expected_; }

  /// Whether it has ended by itself. What it refused is thrown as std::invalid_argument with its
  /// message, and any other failure as std::runtime_error.
  bool has_ended();
  /// The JSON that its last run printed; empty if that was stopped before it could.
  std::string outcome() const;
  /// The warnings of all its runs.
  std::string log() const;

 private:
  void kill();

  std::vector<std::string> command_;
  std::vector<std::string> variables_;
  std::filesystem::path outcome_file_;
  std::filesystem::path log_file_;
  std::optional<hal::ChildProcess> child_;
  std::string earlier_log_;
  std::size_t power_cuts_ = 0;
  std::size_t failures_expected_ = 0;
  std::chrono::steady_clock::time_point restart_time_;
  bool stopped_ = false;
};

}  // namespace swathe::ground
