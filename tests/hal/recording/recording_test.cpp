#include "hal/recording/recording.hpp"

#include "hal/sensor/replay_sensor.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::hal {
namespace {

constexpr LineFormat kFormat{1024, 16, SampleType::uint8};
constexpr std::size_t kTileLines = 4;

class RecordingTest : public testing::Test {
 protected:
  RecordingWriter writer_of(const std::string& flight, bool overwrite = false) const {
    return {{.dir = folder_.path(), .limit_mib = 1, .overwrite = overwrite},
            flight,
            {kFormat},
            kTileLines};
  }

  /// Every value of a line is its number plus 1.
  static void record(RecordingWriter& writer, std::size_t first, std::size_t end) {
    for (std::size_t line = first; line < end; ++line) {
      const TrackPoint point{true, double(line), Pose{47, 8, 100, 0.1F, 0.2F, 0.3F, true}};
      writer.write(line, {&point, 1}, std::vector(kFormat.line_bytes(), std::byte(line + 1)));
    }
  }

  RecordedWindow window(const std::string& flight, const Crop& crop) const {
    return read_recorded_window(recording_header(folder_.path(), flight), crop, 1U << 16U);
  }

  test::TemporaryFolder folder_;
};

TEST_F(RecordingTest, a_window_has_the_lines_written_so_far_and_tells_which_are_missing) {
  RecordingWriter writer = writer_of("a");
  record(writer, 0, 2);
  record(writer, 3, 5);
  const RecordedWindow part = window("a", {1, 100, 3, 2});
  std::vector<std::byte> expected(32, std::byte{2});
  expected.resize(64);
  expected.resize(96, std::byte{4});
  EXPECT_EQ(part.bytes, expected);
  EXPECT_FALSE(part.points[1].valid);
  EXPECT_EQ(part.points[2], (TrackPoint{true, 3, Pose{47, 8, 100, 0.1F, 0.2F, 0.3F, true}}));
  EXPECT_TRUE(test::refuses([&] { window("a", {4, 0, 2, 1}); }, {"5 lines"}));
  EXPECT_TRUE(test::refuses([&] { window("a", {0, 0, 5, 1024}); }, {"the limit is 65536"}));
}

TEST_F(RecordingTest, a_replay_is_as_flown_only_with_the_flights_model) {
  RecordingWriter writer = writer_of("a");
  record(writer, 0, 2);
  writer.note(0, std::vector<Processing>{{77, 2}, {77, 2, true}});
  for (const std::uint32_t model : {77, 78}) {
    ReplaySensor sensor({.cube = recording_header(folder_.path(), "a")});
    sensor.play_as_flown(model);
    std::vector<std::byte> bytes(kFormat.line_bytes());
    LineInfo line;
    sensor.read(bytes, line, {});
    EXPECT_EQ(line.tier.value_or(0), model == 77 ? 2U : 0U);
    sensor.read(bytes, line, {});
    EXPECT_EQ(line.valid, model != 77);
  }
}

TEST_F(RecordingTest, lines_lost_to_a_power_cut_stay_missing_when_the_flight_resumes) {
  {
    RecordingWriter writer = writer_of("a");
    record(writer, 0, 4);
    writer.write_headers();
  }
  resize_file(folder_ / "a/raw.img", 2 * kFormat.line_bytes() + 9);
  EXPECT_EQ(inspect_cube(folder_ / "a/raw.hdr").header.lines, 2U);
  RecordingWriter writer = writer_of("a");
  record(writer, 4, 5);
  const RecordedWindow all = window("a", {0, 0, 5, 1});
  for (std::size_t line = 0; line < 5; ++line)
    EXPECT_EQ(all.points[line].valid, line < 2 || line == 4);
}

TEST_F(RecordingTest, at_the_limit_it_stops_or_gives_up_the_oldest_lines_and_nothing_else) {
  RecordingWriter first = writer_of("a");
  EXPECT_THROW(record(first, 0, 64), std::runtime_error);
  EXPECT_TRUE(window("a", {0, 0, 50, 1}).points[49].valid);
  folder_.write("a/notes.txt", "mine");

  RecordingWriter second = writer_of("b", true);
  record(second, 0, 100);
  EXPECT_FALSE(exists(folder_ / "a/raw.img"));
  EXPECT_EQ(folder_.read("a/notes.txt"), "mine");
  const RecordedWindow kept = window("b", {0, 0, 100, 1});
  EXPECT_FALSE(kept.points[35].valid);
  EXPECT_TRUE(kept.points[52].valid);
  EXPECT_EQ(kept.bytes.back(), std::byte{100});
}

}  // namespace
}  // namespace swathe::hal
