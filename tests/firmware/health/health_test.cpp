#include <gtest/gtest.h>

#include "firmware/health/calendar.hpp"
#include "firmware/health/monitored_sensor.hpp"
#include "firmware/health/part_tracker.hpp"

namespace swathe::firmware {
namespace {

using namespace std::chrono_literals;
using hal::Condition;
using hal::PartState;

struct ManualClock final : hal::Clock {
  std::chrono::nanoseconds now() const override { return time; }
  void sleep_until(std::chrono::nanoseconds until) override { time = until; }
  std::chrono::nanoseconds time = 40s;
};

TEST(PartTracker, the_worst_report_counts_at_once_and_a_recovery_must_last) {
  const Condition good{"camera"};
  const Condition losing{"camera", PartState::degraded, "losing_lines"};
  const Condition silent{"camera", PartState::failed, "silent"};
  PartTracker tracker;
  EXPECT_TRUE(tracker.update({good, {"link"}}, 0s).empty());
  EXPECT_EQ(tracker.update({losing, silent, good}, 1s), std::vector{silent});
  for (auto time = 2s; time < 60s; time += 1s)
    EXPECT_TRUE(tracker.update({time.count() % 2 == 0 ? good : silent}, time).empty());
  EXPECT_EQ(tracker.update({good}, 62s), std::vector{good});
  EXPECT_EQ(tracker.parts(), (std::vector<Condition>{good, {"link"}}));
}

TEST(PartTracker, a_second_fault_is_news_beside_its_equal_and_once_a_worse_one_has_gone) {
  const Condition slow{"disk", PartState::degraded, "slow"};
  const Condition low{"disk", PartState::degraded, "low_space"};
  const Condition full{"disk", PartState::failed, "full"};
  PartTracker tracker;
  EXPECT_EQ(tracker.update({slow}, 0s), std::vector{slow});
  EXPECT_EQ(tracker.update({slow, low}, 1s), std::vector{low});
  EXPECT_EQ(tracker.update({low, full}, 2s), std::vector{full});
  EXPECT_EQ(tracker.update({low}, 9s), std::vector{low});
}

TEST(PartTracker, a_part_that_begins_bad_is_news_and_one_that_ends_its_listening_is_not) {
  const Condition gpu{"gpu", PartState::failed, "unavailable"};
  PartTracker tracker;
  EXPECT_EQ(tracker.update({gpu, {"fix", PartState::good, "listening"}}, 0s), std::vector{gpu});
  EXPECT_TRUE(tracker.update({gpu, {"fix"}}, 9s).empty());
}

struct DatedAutopilot final : hal::PoseSource {
  std::optional<hal::Pose> pose_of(const hal::LineInfo&) const override { return {}; }
  std::optional<std::chrono::nanoseconds> date_of_zero() const override { return zero; }
  std::optional<std::chrono::nanoseconds> zero;
};

constexpr UnixTime kTrueZero = std::chrono::sys_days(2031y / 5 / 4);

struct Dating {
  explicit Dating(UnixTime zero) : system_zero(zero) {}

  Condition after_a_second() {
    clock.time += 1s;
    calendar.update();
    return calendar.condition();
  }

  UnixTime system_zero;
  ManualClock clock;
  DatedAutopilot autopilot;
  Calendar calendar{clock, &autopilot, [this] {
                      return system_zero + std::chrono::floor<UnixTime::duration>(clock.time);
                    }};
};

TEST(Calendar, a_clock_that_boots_in_1970_is_followed_each_time_that_it_is_set) {
  Dating dating({});
  EXPECT_EQ(dating.after_a_second().reason, "unset");
  for (const UnixTime zero : {kTrueZero - 72h, kTrueZero}) {
    dating.system_zero = zero;
    EXPECT_EQ(dating.after_a_second(), Condition{"clock"});
    EXPECT_EQ(dating.calendar.zero(), zero);
  }
}

TEST(Calendar, the_autopilot_corrects_a_clock_that_is_unset_or_stale) {
  for (const UnixTime zero : {UnixTime{}, kTrueZero - 72h}) {
    Dating dating(zero);
    dating.autopilot.zero = kTrueZero.time_since_epoch();
    EXPECT_EQ(dating.after_a_second().reason, "from_autopilot");
    EXPECT_EQ(dating.calendar.zero(), kTrueZero);
    EXPECT_EQ(dating.calendar.timetable_date(), kTrueZero + dating.clock.time);
    dating.system_zero = kTrueZero;
    EXPECT_EQ(dating.after_a_second(), Condition{"clock"});
  }
}

TEST(Calendar, neither_a_jump_nor_an_old_log_moves_a_flight_that_has_its_date) {
  Dating dating(kTrueZero);
  dating.autopilot.zero = (kTrueZero - 9000h).time_since_epoch();
  EXPECT_EQ(dating.after_a_second(), Condition{"clock"});
  dating.system_zero += 1h;
  EXPECT_EQ(dating.after_a_second().reason, "stepped");
  EXPECT_EQ(dating.calendar.zero(), kTrueZero);
  EXPECT_EQ(dating.calendar.timetable_date(), kTrueZero + 1h + dating.clock.time);
}

constexpr std::size_t kWidth = 20;
constexpr std::size_t kBands = 12;

pipeline::Model model_with(std::map<std::string, double> settings) {
  pipeline::Model model{{kBands}, {{"soil"}}, {{"full", {{"prepare"}}}}};
  for (const auto& [name, value] : settings) model.tiers[0].stages[0].settings[name] = value;
  return model;
}

/// The verdict on lines whose first `pixels` pixels have this value in band 3.
Condition exposure_of(const pipeline::Model& model, std::size_t pixels, std::uint16_t value,
                      std::uint16_t rest = 700) {
  std::vector<std::uint16_t> line(kWidth * kBands, rest);
  std::fill_n(&line[3 * kWidth], pixels, value);
  ExposureMonitor monitor({{kWidth, kBands}}, model);
  for (int count = 0; count < 100; ++count) monitor.see_line(std::as_bytes(std::span(line)));
  return monitor.condition();
}

TEST(Exposure, a_slow_camera_with_large_lines_is_judged_within_seconds) {
  const hal::LineFormat format{200, 200};
  ExposureMonitor monitor({format}, model_with({}));
  for (int line = 0; line < 32; ++line) {
    const std::vector<std::uint16_t> values(format.values(), line < 16 ? 700 : 4095);
    monitor.see_line(std::as_bytes(std::span(values)), line * 125ms);
  }
  EXPECT_EQ(monitor.condition().reason, "overexposed");
}

TEST(Exposure, saturation_is_found_at_the_stated_level_or_at_a_converters_full_scale) {
  const pipeline::Model plain = model_with({});
  EXPECT_EQ(exposure_of(plain, 18, 4000).state, PartState::good);
  EXPECT_EQ(exposure_of(plain, 1, 4095).state, PartState::good);
  EXPECT_EQ(exposure_of(plain, 4, 4095).state, PartState::degraded);
  EXPECT_EQ(exposure_of(plain, 18, 65520).state, PartState::failed);
  const Condition stated = exposure_of(model_with({{"saturation", 3900}}), 18, 4000);
  EXPECT_EQ(stated.reason, "overexposed");
  EXPECT_TRUE(stated.text.starts_with("90% of the pixels")) << stated.text;
  EXPECT_EQ(exposure_of(plain, 0, 0, 0).reason, "no_data");
}

struct ScriptedCamera final : hal::LineSensor {
  explicit ScriptedCamera(ManualClock& time) : clock(time) {}

  const hal::SensorInfo& info() const override { return sensor; }
  hal::ReadStatus read(std::span<std::byte>, hal::LineInfo& line,
                       std::chrono::nanoseconds timeout) override {
    if (!next) {
      clock.time += timeout;
      return hal::ReadStatus::timeout;
    }
    line = *std::exchange(next, std::nullopt);
    return hal::ReadStatus::line;
  }

  ManualClock& clock;
  hal::SensorInfo sensor{{kWidth, kBands}};
  std::optional<hal::LineInfo> next;
};

TEST(MonitoredSensor, silence_and_losses_show_and_a_pause_is_neither) {
  ManualClock clock;
  ScriptedCamera camera(clock);
  MonitoredSensor sensor(camera, clock, model_with({}));
  std::vector<std::byte> bytes(camera.sensor.format.line_bytes(), std::byte{1});
  const auto reason_after = [&](std::optional<hal::LineInfo> given) {
    camera.next = given;
    hal::LineInfo line;
    sensor.read(bytes, line, 2s);
    return std::ranges::max(sensor.conditions(), {}, &Condition::state).reason;
  };
  EXPECT_EQ(reason_after({}), "");
  EXPECT_EQ(reason_after({}), "silent");
  EXPECT_EQ(reason_after({{.sequence = 0, .valid = true}}), "");
  EXPECT_EQ(reason_after({{.sequence = 50, .paused = true}}), "");
  EXPECT_EQ(reason_after({{.sequence = 52, .valid = true}}), "");
  EXPECT_EQ(reason_after({{.sequence = 60, .valid = true}}), "losing_lines");
}

}  // namespace
}  // namespace swathe::firmware
