#include "sim/camera_faults.hpp"

#include <gtest/gtest.h>

namespace swathe::sim {
namespace {

using namespace std::chrono_literals;

TEST(FaultyCamera, a_seed_drops_the_same_lines_whatever_else_goes_wrong) {
  FaultyCamera plain({.seed = 5, .drop_share = 0.1}, 100);
  FaultyCamera worse(
      {.seed = 5, .jitter_ms = 30, .burst_share = 0.1, .drop_share = 0.1, .repeat_share = 0.5},
      100);
  int dropped = 0;
  std::chrono::nanoseconds last_sent{};
  for (int line = 0; line < 2000; ++line) {
    const LineFate fate = worse.next();
    ASSERT_EQ(plain.next().arrives(), fate.arrives());
    ASSERT_GE(fate.sent, std::max(last_sent, fate.captured));
    last_sent = fate.sent;
    dropped += fate.arrives() ? 0 : 1;
  }
  EXPECT_NEAR(dropped, 200, 50);
}

TEST(FaultyCamera, a_stall_delays_all_that_follows_and_a_burst_holds_lines_back) {
  FaultyCamera stalling({.stall_at_line = 1, .stall_s = 2}, 100);
  for (const auto time : {0ms, 2010ms, 2020ms}) EXPECT_EQ(stalling.next().sent, time);
  EXPECT_EQ(FaultyCamera({.burst_share = 1, .burst_lines = 4}, 100).next().sent, 30ms);
}

}  // namespace
}  // namespace swathe::sim
