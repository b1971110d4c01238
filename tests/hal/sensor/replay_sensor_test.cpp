#include "hal/sensor/replay_sensor.hpp"

#include <algorithm>

#include "hal/formats/envi_writer.hpp"
#include "tests/support/data.hpp"

namespace swathe::hal {
namespace {

using namespace std::chrono_literals;

/// Time passes only while someone sleeps.
class SleepersClock final : public Clock {
 public:
  std::chrono::nanoseconds now() const override { return now_; }
  void sleep_until(std::chrono::nanoseconds time) override { now_ = std::max(now_, time); }

 private:
  std::chrono::nanoseconds now_ = 5s;
};

class ReplaySensorTest : public testing::Test {
 protected:
  ReplaySensorTest() {
    const CubeHeader header{
        .lines = 4, .format = {1, 1, SampleType::uint8}, .wavelengths_nm = {500}, .no_data = 0};
    write_envi(cube_, header, std::as_bytes(std::span("abcd", 4)));
  }

  ReadStatus read(ReplaySensor& sensor, std::chrono::nanoseconds timeout = 1s) {
    return sensor.read(std::as_writable_bytes(std::span(&value_, 1)), line_, timeout);
  }

  test::TemporaryFolder folder_;
  std::filesystem::path cube_ = folder_ / "cube.hdr";
  SleepersClock clock_;
  LineInfo line_;
  char value_ = 0;
};

TEST_F(ReplaySensorTest, reading_ahead_gives_the_same_lines_wherever_they_are_read_to) {
  constexpr std::size_t kLineBytes = 1 << 20;
  std::vector<std::byte> stored(11 * kLineBytes);
  for (std::size_t i = 0; i < stored.size(); ++i) stored[i] = static_cast<std::byte>(i % 251);
  write_envi(cube_, {.lines = 11, .format = {1024, 1024, SampleType::uint8}}, stored);
  ReplaySensor sensor({cube_}, clock_);
  std::vector<std::byte> room(12 * kLineBytes);
  const auto place = [](auto& bytes, std::size_t line) {
    return std::span(bytes).subspan(line * kLineBytes, kLineBytes);
  };
  sensor.seek(1);
  sensor.read_ahead(room);
  EXPECT_TRUE(std::ranges::equal(place(room, 9), place(stored, 10)));
  for (std::size_t line = 1; line < 11; ++line) {
    const std::span<std::byte> bytes = place(room, line < 5 ? line - 1 : 11);
    ASSERT_EQ(sensor.read(bytes, line_, 0s), ReadStatus::line);
    EXPECT_TRUE(std::ranges::equal(bytes, place(stored, line))) << line;
  }
  EXPECT_EQ(sensor.read(place(room, 0), line_, 0s), ReadStatus::end);
}

TEST_F(ReplaySensorTest, an_unpaced_replay_gives_every_line_at_once) {
  ReplaySensor sensor({cube_}, clock_);
  EXPECT_FALSE(sensor.info().paced);
  EXPECT_EQ(sensor.info().lines, 4U);
  EXPECT_EQ(sensor.info().wavelengths_nm, std::vector{500.0});
  EXPECT_EQ(sensor.info().no_data, 0);
  std::string values;
  while (read(sensor, 0s) == ReadStatus::line) values += value_;
  EXPECT_EQ(values, "abcd");
  EXPECT_TRUE(line_.valid);
  EXPECT_EQ(clock_.now(), 5s);
}

TEST_F(ReplaySensorTest, a_paced_replay_keeps_its_rate_through_timeouts_and_late_reads) {
  ReplaySensor sensor({cube_, 10}, clock_);
  read(sensor);
  EXPECT_EQ(read(sensor, 30ms), ReadStatus::timeout);
  EXPECT_EQ(clock_.now(), 5030ms);
  clock_.sleep_until(5150ms);
  read(sensor);
  EXPECT_EQ(line_.time, 5100ms);
  read(sensor);
  EXPECT_EQ(clock_.now(), 5200ms);
  EXPECT_EQ(value_, 'c');
}

TEST_F(ReplaySensorTest, a_resumed_replay_counts_from_the_crop_and_does_not_wait_for_past_lines) {
  ReplaySensor sensor({cube_, 10, Crop{1, 0, 3, 1}}, clock_);
  sensor.seek(2);
  read(sensor);
  EXPECT_EQ(value_, 'd');
  EXPECT_EQ(line_.sequence, 2U);
  EXPECT_EQ(clock_.now(), 5s);
  EXPECT_EQ(read(sensor), ReadStatus::end);
}

}  // namespace
}  // namespace swathe::hal
