#include "hal/sensor/capture_time.hpp"

#include <functional>
#include <random>

#include <gtest/gtest.h>

namespace swathe::hal {
namespace {

using namespace std::chrono_literals;
using Nanoseconds = std::chrono::nanoseconds;

/// In milliseconds, from `settled` on, over two minutes at 100 Hz. Frames take up to 2 ms to come,
/// and the computer stalls for 150 ms in every 10 s if `stalls`.
double worst_dating_error(const std::function<Nanoseconds(Nanoseconds)>& stamp_at, bool stalls,
                          Nanoseconds settled = 0s) {
  std::mt19937 random(1);
  CameraClock clock;
  Nanoseconds worst{};
  for (Nanoseconds time = 0s; time < 120s; time += 10ms) {
    Nanoseconds arrival = time + Nanoseconds(random() % 2'000'000);
    if (const auto into = time % 10s - 9s; stalls && into >= 0s && into < 150ms) {
      arrival = time - into + 152ms;
    }
    const Nanoseconds error = clock.time_of(stamp_at(time), 1h + arrival) - (1h + time);
    if (time >= settled) worst = std::max(worst, abs(error));
  }
  return std::chrono::duration<double, std::milli>(worst).count();
}

TEST(CameraClock, stalls_and_drift_misdate_no_line) {
  for (const int ppm : {-150, 0, 150}) {
    const auto stamp = [&](Nanoseconds time) { return 999h + time + time * ppm / 1'000'000; };
    EXPECT_LT(worst_dating_error(stamp, true, 1s), 0.5) << ppm;
  }
}

TEST(CameraClock, stamps_may_wrap_start_again_or_jump_ahead) {
  EXPECT_LT(worst_dating_error([](Nanoseconds time) { return time % 25s; }, true), 2);
  EXPECT_LT(worst_dating_error([](Nanoseconds time) { return time + time / 25s * 1h; }, true), 2);
  EXPECT_LT(worst_dating_error([](Nanoseconds time) { return time == 5s ? 9h : time; }, true), 2);
}

TEST(CameraClock, stamps_that_do_not_keep_time_give_way_to_arrivals) {
  EXPECT_LT(worst_dating_error([](Nanoseconds) { return 5s; }, false), 2);
  EXPECT_LT(worst_dating_error([](Nanoseconds time) { return time * 8; }, false), 2);
  EXPECT_LT(worst_dating_error([](Nanoseconds time) { return time / 8; }, false, 1100ms), 2);
}

TEST(StreamClock, a_sender_that_is_slower_than_stated_is_soon_dated_by_arrival_again) {
  Nanoseconds now = 1h;
  StreamClock clock(400, now);
  Nanoseconds time{};
  for (std::uint64_t number = 0; number < 100; ++number) {
    now += number == 10 ? 100ms : 5ms;
    clock.note_look(now, true);
    time = clock.time_of(number, 1ms);
  }
  EXPECT_EQ(time, now - 1ms);
}

TEST(StreamClock, a_running_senders_frames_from_the_time_of_starting_up_keep_their_times) {
  for (const std::uint64_t first : {0, 5000}) {
    StreamClock clock(100, 1h);
    for (int i = 0; i < 200; ++i) {
      clock.note_look(1h + 2s, true);
      EXPECT_EQ(clock.time_of(first + i, {}), first == 0 ? 1h + 2s : 1h + i * 10ms);
    }
  }
}

}  // namespace
}  // namespace swathe::hal
