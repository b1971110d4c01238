#include "ground/mosaic/flight_gaps.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "ground/station/flight_log.hpp"

namespace swathe::ground {
namespace {

/// What a flight's log says of its lines.
struct LoggedLines {
  LineRuns in_tiles;
  LineRuns mapped;
  LineRuns paused;
  std::set<std::size_t> pause_starts;  ///< To within a tile.
  std::size_t tile_lines = 0;
  std::optional<std::size_t> all_paused;  ///< Known once the flight has ended.

  void add_tile(const nlohmann::json& record) {
    const auto first = record.at("first_line").get<std::size_t>();
    const auto lines = record.at("lines").get<std::size_t>();
    auto empty = record.at("lost_lines").get<std::set<std::size_t>>();
    for (const std::size_t line : record.value("paused_lines", std::vector<std::size_t>{})) {
      paused.add(first + line, first + line + 1);
      empty.insert(line);
    }
    empty.insert(lines);
    std::size_t next = 0;
    for (const std::size_t line : empty) {
      mapped.add(first + next, first + line);
      next = line + 1;
    }
    in_tiles.add(first, first + lines);
    tile_lines = std::max(tile_lines, lines);
  }

  void add(const nlohmann::json& record) {
    const auto product = record.at("product").get<std::string>();
    if (product == "classes") add_tile(record);
    if (product == "end") all_paused = record.value("lines_paused", std::size_t{0});
    if (product == "event" && record.at("kind") == "paused")
      pause_starts.insert(record.at("line").get<std::size_t>());
  }

  /// A tile of nothing but paused lines is never sent. So a gap between tiles is a pause if one
  /// borders on it or began there, as far as the flight's total allows.
  void add_unsent_pauses(std::size_t lines) {
    std::size_t unexplained = all_paused.value_or(SIZE_MAX);
    for (const auto& [first, end] : paused.runs())
      unexplained -= std::min(unexplained, end - first);
    const auto judge = [&](std::size_t first, std::size_t end) {
      const auto start = pause_starts.lower_bound(first - std::min(first, tile_lines));
      if (first >= end || !(paused.contains(first - 1) || paused.contains(end) ||
                            (start != pause_starts.end() && *start < end)))
        return;
      const std::size_t count = std::min(unexplained, end - first);
      paused.add(first, first + count);
      unexplained -= count;
    };
    std::size_t next = 0;
    for (const auto& [first, end] : in_tiles.runs()) {
      judge(next, first);
      next = end;
    }
    judge(next, lines);
  }
};

}  // namespace

FlightGaps::FlightGaps(const std::filesystem::path& folder, std::size_t lines)
    : has_log_(FlightLog(folder).size_bytes() > 0) {
  LoggedLines logged;
  FlightLog(folder).for_each("", [&](const std::string& record) {
    try {
      logged.add(nlohmann::json::parse(record));
    } catch (const nlohmann::json::exception&) {
      return;  // The map does not depend on the log, whose damage only blurs the account.
    }
  });
  logged.add_unsent_pauses(lines);
  has_ended_ = !has_log_ || logged.all_paused;
  mapped_ = std::move(logged.mapped);
  paused_ = std::move(logged.paused);
}

LineFate FlightGaps::fate_of(std::size_t line) const {
  if (mapped_.contains(line)) return LineFate::no_data;
  return paused_.contains(line) ? LineFate::paused : LineFate::lost;
}

}  // namespace swathe::ground
