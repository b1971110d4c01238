#include "firmware/capture/tile_filler.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <gtest/gtest.h>

#include "kernels/core/random.hpp"

namespace swathe::firmware {
namespace {

/// Each tile's lines with its halo, as their bytes number them, and -1 for a lost one.
using Windows = std::map<std::uint64_t, std::vector<int>>;

Windows filled(const pipeline::TileFormat& format, const std::set<int>& lines, int first_line) {
  kernels::Executor exec({.backend = kernels::Backend::cpu, .threads = 1});
  pipeline::TileRing ring(exec, format, 200);
  LineAccount account;
  TileFiller filler(ring, false, first_line, nullptr, account);
  for (const int line : lines) {
    const std::span<std::byte> bytes = filler.destination();
    std::ranges::fill(bytes, std::byte(line));
    filler.accept({.sequence = std::uint64_t(line), .valid = true}, bytes);
  }
  filler.finish();

  Windows windows;
  while (const auto tile = ring.try_take()) {
    const pipeline::Tile whole = tile->widened(format.halo_lines);
    std::vector<int> window;
    for (std::size_t i = 0; i < whole.lines.size(); ++i)
      window.push_back(whole.lines[i].valid ? int(whole.bytes[i * format.line.line_bytes()]) : -1);
    // A tile with none of its own lines may be published or not.
    if (tile->valid_lines() > 0) {
      EXPECT_TRUE(windows.emplace(tile->lines[0].sequence, window).second);
    }
  }
  return windows;
}

Windows expected_windows(const pipeline::TileFormat& format, const std::set<int>& lines,
                         int first_line) {
  const int length = static_cast<int>(format.lines);
  const int halo = static_cast<int>(format.halo_lines);
  Windows windows;
  for (auto line = lines.lower_bound(first_line); line != lines.end(); ++line) {
    const int start = *line / length * length;
    std::vector<int> window;
    for (int n = start - halo; n < std::min(start + length, *lines.rbegin() + 1) + halo; ++n)
      window.push_back(lines.contains(n) ? n : -1);
    windows[start] = window;
  }
  return windows;
}

TEST(TileFiller, every_tile_has_its_own_lines_and_its_halo_whatever_was_lost) {
  kernels::Random random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const pipeline::TileFormat format{{2, 1}, 1 + random.below(6), {}, random.below(9)};
    std::set<int> lines;
    const std::size_t end = 1 + random.below(60);
    for (std::size_t line = 0; line < end; line += random.below(5) == 0 ? random.below(20) : 1)
      lines.insert(static_cast<int>(line));
    if (trial % 4 == 0 && lines.size() > 1) lines.erase(0);
    const int first_line = trial % 3 == 0 ? static_cast<int>(format.lines * random.below(5)) : 0;
    ASSERT_EQ(filled(format, lines, first_line), expected_windows(format, lines, first_line))
        << format.lines << " lines, halo " << format.halo_lines << ", from " << first_line;
  }
}

TEST(TileFiller, a_flight_resumed_after_its_last_line_maps_nothing_again) {
  EXPECT_EQ(filled({{2, 1}, 4, {}, 2}, {4, 5}, 6), Windows{});
}

}  // namespace
}  // namespace swathe::firmware
