#include "ground/simulation/simulated_vehicle.hpp"

#include <csignal>
#include <stdexcept>
#include <utility>

#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

constexpr std::size_t kMostOutputBytes = std::size_t{1} << 20U;
constexpr int kFailure = 1;
constexpr int kBadInput = 2;
/// RestartSec of swathed.service.
constexpr std::chrono::seconds kRestartDelay{2};

[[noreturn]] void pass_on_failure(int status, std::string_view log) {
  constexpr std::string_view kPrefix = "swathed: ";
  const std::string_view last_line = hal::split(hal::trimmed(log), "\n").back();
  if (status == kBadInput && last_line.starts_with(kPrefix)) {
    throw std::invalid_argument(std::string(last_line.substr(kPrefix.size())));
  }
  throw std::runtime_error("swathed ended with status " + std::to_string(status) +
                           (last_line.empty() ? "" : ": ") + std::string(last_line));
}

}  // namespace

SimulatedVehicle::SimulatedVehicle(std::vector<std::string> command,
                                   std::vector<std::string> variables,
                                   const std::filesystem::path& folder)
    : command_(std::move(command)),
      variables_(std::move(variables)),
      outcome_file_(folder / "outcome"),
      log_file_(folder / "log") {}

void SimulatedVehicle::set_power(bool on) {
  if (stopped_ || on == child_.has_value()) return;
  if (!on) {
    kill();
    ++power_cuts_;
  } else if (std::chrono::steady_clock::now() >= restart_time_) {
    child_.emplace(command_, outcome_file_, log_file_, variables_);
  }
}

void SimulatedVehicle::fail() {
  kill();
  restart_time_ = std::chrono::steady_clock::now() + kRestartDelay;
}

void SimulatedVehicle::kill() {
  earlier_log_ = log().substr(0, kMostOutputBytes);
  child_.reset();
}

void SimulatedVehicle::stop() {
  if (!std::exchange(stopped_, true) && child_) child_->signal(SIGTERM);
}

bool SimulatedVehicle::has_ended() {
  if (!child_) return stopped_;
  const std::optional<int> status = child_->poll();
  if (status == kFailure && failures_expected_ > 0) {
    --failures_expected_;
    fail();
    return stopped_;
  }
  // A signal that comes before it is ready for one ends it outright.
  if (status.value_or(0) != 0 && !(stopped_ && status == 128 + SIGTERM))
    pass_on_failure(*status, log());
  return status.has_value();
}

std::string SimulatedVehicle::outcome() const {
  return child_ ? hal::InputFile(outcome_file_).contents(kMostOutputBytes) : "";
}

std::string SimulatedVehicle::log() const {
  return earlier_log_ + (child_ ? hal::InputFile(log_file_).beginning(kMostOutputBytes) : "");
}

}  // namespace swathe::ground
