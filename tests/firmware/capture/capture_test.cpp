#include "firmware/capture/capture.hpp"

#include <algorithm>
#include <functional>
#include <string>
#include <thread>

#include <gtest/gtest.h>

namespace swathe::firmware {
namespace {

using pipeline::TileRing;
using Tiles = std::vector<std::string>;

const pipeline::TileFormat kFormat{{.samples = 2, .bands = 3}, 4};

/// Gives the lines with these numbers, each filled with its number.
class ScriptedSensor final : public hal::LineSensor {
 public:
  ScriptedSensor(std::vector<std::uint64_t> script, bool paced)
      : script_(std::move(script)), info_{.format = kFormat.line, .paced = paced} {}

  const hal::SensorInfo& info() const override { return info_; }
  hal::ReadStatus read(std::span<std::byte> bytes, hal::LineInfo& line,
                       std::chrono::nanoseconds /*timeout*/) override {
    if (next_ == script_.size()) return hal::ReadStatus::end;
    line = {.sequence = script_[next_++], .valid = true};
    std::ranges::fill(bytes, std::byte(line.sequence));
    during_line(line.sequence);
    return hal::ReadStatus::line;
  }

  std::function<void(std::uint64_t)> during_line = [](std::uint64_t) {};

 private:
  std::vector<std::uint64_t> script_;
  hal::SensorInfo info_;
  std::size_t next_ = 0;
};

/// The tile's line numbers, as its bytes have them, with "-" for a lost line.
std::string describe(const pipeline::Tile& tile) {
  const std::size_t line_bytes = kFormat.line.line_bytes();
  std::string text;
  for (std::size_t i = 0; i < tile.lines.size(); ++i) {
    EXPECT_EQ(tile.lines[i].sequence, tile.lines[0].sequence / 4 * 4 + i);
    const auto bytes = tile.bytes.subspan(i * line_bytes, line_bytes);
    const bool valid = tile.lines[i].valid;
    EXPECT_TRUE(!valid || std::ranges::count(bytes, bytes[0]) == std::ssize(bytes));
    text.append(i == 0 ? "" : " ").append(valid ? std::to_string(int(bytes[0])) : "-");
  }
  return text;
}

class Capture : public testing::Test {
 protected:
  void take_all(TileRing& ring) {
    while (const auto tile = ring.try_take()) {
      tiles.push_back(describe(*tile));
      ring.release(tile->bytes);
    }
  }

  CaptureReport capture(std::vector<std::uint64_t> script, std::uint64_t first_line = 0) {
    TileRing ring(exec, kFormat, 8);
    ScriptedSensor sensor(std::move(script), true);
    const CaptureReport report = run_capture(sensor, ring, first_line, {});
    take_all(ring);
    return report;
  }

  kernels::Executor exec{{.backend = kernels::Backend::cpu}};
  Tiles tiles;
};

TEST_F(Capture, the_last_tile_may_be_short) {
  EXPECT_EQ(capture({0, 1, 2, 3, 4}).lines, 5U);
  EXPECT_EQ(tiles, (Tiles{"0 1 2 3", "4"}));
}

TEST_F(Capture, lines_keep_their_places_across_gaps) {
  EXPECT_EQ(capture({1, 3, 4, 6, 18, 20}).lines, 21U);
  EXPECT_EQ(tiles, (Tiles{"- 1 - 3", "4 - 6 -", "- - 18 -", "20"}));
}

TEST_F(Capture, repeated_and_late_lines_are_ignored) {
  capture({0, 0, 2, 1, 3, 3, 4});
  EXPECT_EQ(tiles, (Tiles{"0 - 2 3", "4"}));
}

TEST_F(Capture, a_resumed_flight_passes_over_the_lines_it_already_has) {
  capture({0, 1, 2, 3, 4, 5}, 4);
  EXPECT_EQ(tiles, (Tiles{"4 5"}));
}

TEST_F(Capture, a_paced_sensor_loses_only_the_lines_that_find_no_room) {
  TileRing ring(exec, kFormat, 1);
  ScriptedSensor sensor({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}, true);
  sensor.during_line = [&](std::uint64_t line) {
    if (line == 9) take_all(ring);
  };
  EXPECT_EQ(run_capture(sensor, ring, 0, {}).lines, 14U);
  take_all(ring);
  EXPECT_EQ(tiles, (Tiles{"0 1 2 3", "- 9 10 11"}));
}

TEST_F(Capture, an_unpaced_sensor_waits_for_room) {
  TileRing ring(exec, kFormat, 1);
  ScriptedSensor sensor({0, 1, 2, 3, 4, 5, 6, 7, 8}, false);
  const std::jthread thread([&] {
    run_capture(sensor, ring, 0, {});
    ring.close();
  });
  while (const auto tile = ring.take()) {
    tiles.push_back(describe(*tile));
    ring.release(tile->bytes);
  }
  EXPECT_EQ(tiles, (Tiles{"0 1 2 3", "4 5 6 7", "8"}));
}

TEST_F(Capture, a_stop_publishes_no_part_of_a_tile) {
  TileRing ring(exec, kFormat, 4);
  ScriptedSensor sensor({0, 1, 2, 3, 4, 5, 6, 7}, true);
  std::stop_source stop;
  sensor.during_line = [&](std::uint64_t line) {
    if (line == 5) stop.request_stop();
  };
  EXPECT_FALSE(run_capture(sensor, ring, 0, stop.get_token()).lines);
  take_all(ring);
  EXPECT_EQ(tiles, (Tiles{"0 1 2 3"}));
}

}  // namespace
}  // namespace swathe::firmware
