#pragma once

#include <algorithm>
#include <cstdint>

namespace swathe::firmware {

/// How far a flight has come, and the one account of its lines: each is mapped, lost, or waiting in
/// storage. Tiles are counted in the order of their lines.
struct Progress {
  std::uint64_t lines = 0;  ///< Every line before this one was processed, lost or deferred.
  std::uint64_t lines_lost = 0;
  bool ended = false;
  std::uint64_t lines_deferred = 0;  ///< Waiting in storage.
  std::uint64_t caught_up = 0;       ///< No deferred tile that begins before this line still waits.
  std::uint64_t spent_mj = 0;

  std::uint64_t lines_processed() const { return lines - lines_lost - lines_deferred; }

  /// Counts the lines up to `line` as lost.
  void skip_to(std::uint64_t line) {
    lines_lost += line - lines;
    lines = line;
  }
  /// A tile of which `kept_lines` were mapped, and the others lost.
  void count_mapped(std::uint64_t first_line, std::uint64_t tile_lines, std::uint64_t kept_lines) {
    skip_to(first_line);
    lines += kept_lines;
    skip_to(first_line + tile_lines);
  }
  /// A tile of which `kept_lines` went to storage, and the others were lost.
  void count_deferred(std::uint64_t first_line, std::uint64_t tile_lines,
                      std::uint64_t kept_lines) {
    count_mapped(first_line, tile_lines, kept_lines);
    lines_deferred += kept_lines;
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
    lines_lost += count;
  }
  void end_at(std::uint64_t line) {
    skip_to(line);
    ended = true;
  }

  bool operator==(const Progress&) const = default;
};

}  // namespace swathe::firmware
