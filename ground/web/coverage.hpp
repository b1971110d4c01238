#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "ground/web/line_placement.hpp"

namespace swathe::ground {

/// An index of the ground that a flight has covered, which follows its log. It lets a part of the
/// map be drawn from only the lines that lie there.
class Coverage {
 public:
  static constexpr std::uint64_t kBlockLines = 64;

  /// Consecutive lines.
  struct Block {
    std::bitset<kBlockLines> arrived = {};
    std::bitset<kBlockLines> placed = {};
    Extent degrees = {};
    double sweep_m = 0;                    ///< How far its lines' ends move, in Web Mercator.
    std::optional<MapPoint> vehicle = {};  ///< In degrees, at its first placed line.
  };
  /// By their first lines.
  using Blocks = std::map<std::uint64_t, Block>;

  explicit Coverage(std::filesystem::path flight_folder) : folder_(std::move(flight_folder)) {}

  /// Takes in what the log has gained.
  void refresh();

  /// "poses", "place", or empty while nothing places the flight.
  std::string_view placed_by() const { return placed_by_; }
  const Blocks& blocks() const { return blocks_; }

  /// Nothing for a line that is not placed. It lasts until the next refresh.
  std::optional<LineFootprint> footprint(std::uint64_t line);

 private:
  void note_tile(const std::string& record, std::set<std::uint64_t>& changed);
  bool choose_placement();
  void measure(std::uint64_t first_line, Block& block);

  std::filesystem::path folder_;
  std::uint64_t log_bytes_ = 0;
  std::string_view placed_by_;
  std::unique_ptr<LinePlacement> placement_;
  Blocks blocks_;
};

}  // namespace swathe::ground
