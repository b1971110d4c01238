#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "config/mission.hpp"
#include "firmware/wire/control.hpp"

namespace swathe::firmware {

/// When the service may map, and what it has spent of budget.energy_j since that time began. Both
/// outlast a restart. A window is one of the mission's, or is opened by a command or a capture.
class ProcessingWindow {
 public:
  ProcessingWindow(config::ServiceOptions options, const std::filesystem::path& storage_dir);

  /// Follows the mission's windows. Give nothing while the clock is unset.
  void advance(std::optional<UnixTime> date);
  /// Opens one, with all its joules, until `close`.
  void open_now();
  void close();

  bool is_open() const { return is_opened_ || is_inside_; }
  /// It differs for each window.
  std::uint64_t number() const { return number_; }
  std::uint64_t spent_mj() const { return spent_mj_; }
  void note_spent(std::uint64_t spent_mj);

 private:
  void save() const;

  config::ServiceOptions options_;
  std::filesystem::path file_;
  std::uint64_t number_ = 0;
  std::int64_t scheduled_unix_s_ = 0;  ///< When the last of the mission's windows began.
  bool is_opened_ = false;
  bool is_inside_ = false;
  std::uint64_t spent_mj_ = 0;
};

}  // namespace swathe::firmware
