#include <array>
#include <atomic>
#include <chrono>

#include <gtest/gtest.h>

#include "firmware/supervision/gpu_faults.hpp"
#include "firmware/supervision/supervisor.hpp"
#include "tests/support/data.hpp"

namespace swathe::firmware {
namespace {

struct CountingWatchdog : hal::Watchdog {
  std::optional<std::chrono::microseconds> timeout() const override {
    return std::chrono::milliseconds(1);
  }
  void ready() override { ++readies; }
  void feed() override { ++meals; }

  std::atomic<int> readies = 0;
  std::atomic<int> meals = 0;
};

TEST(Supervisor, the_watchdog_goes_hungry_while_any_one_thread_is_silent) {
  for (std::size_t silent = 0; silent < 3; ++silent) {
    Pulses pulses;
    const std::array threads{&pulses.capture, &pulses.processing, &pulses.downlink};
    CountingWatchdog watchdog;
    std::array<int, 30> meals{};
    std::atomic<std::size_t> round = 0;
    threads.at(silent)->beat();
    const std::jthread supervisor = supervise(&watchdog, pulses, [&] {
      if (round == meals.size()) return;
      for (std::size_t thread = 0; thread < 3; ++thread) {
        if (thread != silent || round < 9 || round >= 19) threads.at(thread)->beat();
      }
      meals.at(round) = watchdog.meals;
      ++round;
    });
    while (round < meals.size()) std::this_thread::yield();
    EXPECT_EQ(watchdog.readies, 1);
    EXPECT_EQ(meals[9], 10);
    EXPECT_EQ(meals[19], 10);
    EXPECT_EQ(meals[29], 20);
  }
}

TEST(GpuFaults, the_second_since_the_boot_calls_for_safe_mode) {
  const test::TemporaryFolder folder;
  GpuFaults(folder.path()).add("an illegal address");
  EXPECT_FALSE(GpuFaults(folder.path()).call_for_safe_mode());
  GpuFaults(folder.path()).add("a launch failed");
  EXPECT_TRUE(GpuFaults(folder.path()).call_for_safe_mode());
  EXPECT_EQ(GpuFaults(folder.path()).last(), "a launch failed");
  GpuFaults(folder.path()).forget();
  EXPECT_EQ(GpuFaults(folder.path()).count(), 0U);

  folder.write("gpu-faults", "another-boot 2 a launch failed");
  EXPECT_EQ(GpuFaults(folder.path()).count(), 0U);
}

}  // namespace
}  // namespace swathe::firmware
