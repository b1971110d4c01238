#include "firmware/released/product.hpp"

#include <gtest/gtest.h>

#include "firmware/downlink/latency_histogram.hpp"

namespace swathe::firmware {
namespace {

using namespace std::chrono_literals;

std::vector<hal::LineInfo> five_lines_from(std::uint64_t first) {
  std::vector<hal::LineInfo> lines;
  for (int i = 0; i < 5; ++i) lines.push_back({first + i, 1ms * (i + 1), {}, true});
  return lines;
}

OutboxEntry product_of(const std::vector<hal::LineInfo>& lines, Progress& progress) {
  const kernels::Matrix<kernels::Label> map(lines.size(), 3);
  return tile_product({{}, lines, {}}, {lines[0].sequence, 0, map}, UnixTime(100s), progress);
}

TEST(Product, every_line_is_counted_as_processed_or_lost) {
  std::vector<hal::LineInfo> lines = five_lines_from(10);
  lines[4] = {14};
  Progress progress{5, 1};
  const OutboxEntry product = product_of(lines, progress);
  EXPECT_EQ(product.progress, (Progress{15, 7}));
  EXPECT_EQ(product.captured, 4ms);
  EXPECT_EQ(std::get<ClassTile>(decode_message(product.payload)).lost_lines, std::vector{4U});
  EXPECT_EQ(end_product(17, progress).progress, (Progress{17, 9, true}));
}

TEST(Product, the_first_and_last_lines_have_fixes_and_so_does_a_lone_pose) {
  std::vector<hal::LineInfo> lines = five_lines_from(0);
  lines[2].pose = hal::Pose{1, 2};
  Progress progress;
  const auto tile = std::get<ClassTile>(decode_message(product_of(lines, progress).payload));
  ASSERT_EQ(tile.fixes.size(), 3U);
  EXPECT_EQ(tile.fixes[0].time, UnixTime(100s + 1ms));
  EXPECT_EQ(tile.fixes[1].pose.value().longitude_deg, 2);
  EXPECT_EQ(tile.fixes[2].line, 4U);
}

}  // namespace
}  // namespace swathe::firmware
