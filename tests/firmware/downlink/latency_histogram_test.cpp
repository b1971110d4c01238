#include "firmware/downlink/latency_histogram.hpp"

#include <gtest/gtest.h>

namespace swathe::firmware {
namespace {

using namespace std::chrono_literals;

TEST(LatencyHistogram, percentiles_are_within_one_percent) {
  LatencyHistogram histogram;
  EXPECT_EQ(histogram.quantile(0.5), 0ms);
  for (int i = 1000; i > 0; --i) histogram.add(1ms * i);
  EXPECT_GE(histogram.quantile(0.5), 500ms);
  EXPECT_LE(histogram.quantile(0.5), 505ms);
  EXPECT_GE(histogram.quantile(0.99), 990ms);
  EXPECT_LE(histogram.quantile(0.99), 1000ms);
  EXPECT_EQ(histogram.quantile(1), 1000ms);
}

}  // namespace
}  // namespace swathe::firmware
