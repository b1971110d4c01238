#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace swathe::firmware {

/// Why lines were lost. Outboxes store a count for each, in this order.
enum class LossReason {
  camera,   ///< They never came, or came damaged.
  overrun,  ///< Neither the ring nor storage had room for them.
  storage,  ///< They were deferred, and then damaged or deleted.
  restart,  ///< They were only in memory when the firmware ended.
};
inline constexpr std::size_t kLossReasons = 4;

/// How far a flight has come, and the one account of its lines: each is mapped, waiting in storage,
/// paused or lost. Tiles are counted in the order of their lines.
struct Progress {
  std::uint64_t lines = 0;  ///< Every line before this one is accounted for.
  std::uint64_t lines_lost = 0;
  bool ended = false;
  std::uint64_t lines_deferred = 0;  ///< Waiting in storage.
  std::uint64_t caught_up = 0;       ///< No deferred tile that begins before this line still waits.
  std::uint64_t spent_mj = 0;
  std::uint64_t spent_ms = 0;  ///< Of budget.duration_s.
  std::uint64_t lines_paused = 0;
  /// They add up to `lines_lost`, unless the first release lost some, which gave no reasons.
  std::array<std::uint64_t, kLossReasons> lost_by_reason = {};

  std::uint64_t lines_processed() const {
    return lines - lines_lost - lines_deferred - lines_paused;
  }

  // Each of these four accounts for the next `count` lines.
  void count_mapped(std::uint64_t count) { lines += count; }
  void count_deferred(std::uint64_t count) {
    lines += count;
    lines_deferred += count;
  }
  void count_paused(std::uint64_t count) {
    lines += count;
    lines_paused += count;
  }
  void count_lost(std::uint64_t count, LossReason reason) {
    lines += count;
    lines_lost += count;
    lost_by_reason[static_cast<std::size_t>(reason)] += count;
  }

  /// A deferred tile was mapped.
  void count_caught_up(std::uint64_t first_line, std::uint64_t kept_lines) {
    lines_deferred -= std::min(lines_deferred, kept_lines);
    caught_up = first_line + 1;
  }
  /// Deferred lines were found damaged, or gone.
  void count_lost_in_storage(std::uint64_t count) {
    count = std::min(count, lines_deferred);
    lines_deferred -= count;
    lines -= count;
    count_lost(count, LossReason::storage);
  }

  bool operator==(const Progress&) const = default;
};

}  // namespace swathe::firmware
