#include <map>
#include <random>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hal/sensor/stream_sensor.hpp"
#include "hal/storage/descriptor.hpp"
#include "tests/hal/sensor/sensor_rig.hpp"
#include "tests/support/data.hpp"

namespace swathe::hal {
namespace {

using namespace std::chrono_literals;

constexpr LineFormat kStreamFormat{10, 4};
/// For each good line of a flight, the number that its frame had.
using Placed = std::map<std::uint64_t, std::uint64_t>;

std::string line_with(std::uint64_t number, const LineFormat& format = kStreamFormat) {
  std::string line = std::to_string(number);
  line.resize(format.line_bytes(), ' ');
  return line;
}

std::string sealed(const StreamFrame& frame) {
  std::string bytes =
      std::string(kStreamHeaderBytes, ' ') + line_with(frame.sequence, frame.format) + "    ";
  seal_stream_frame(frame, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::string frames(std::uint64_t first, std::uint64_t count = 1,
                   LineFormat format = kStreamFormat) {
  std::string bytes;
  for (std::uint64_t i = 0; i < count; ++i) bytes += sealed({format, first + i});
  return bytes;
}

std::string end_frame(std::uint64_t count) {
  return sealed({.format = kStreamFormat, .sequence = count, .is_end = true});
}

Placed run_of(std::uint64_t line, std::uint64_t number, std::uint64_t count, Placed before = {}) {
  for (std::uint64_t i = 0; i < count; ++i) before[line + i] = number + i;
  return before;
}

Placed without(std::uint64_t line, Placed placed) {
  placed.erase(line);
  return placed;
}

/// A sensor on a named pipe, and what it has given so far.
class PipeRig {
 public:
  explicit PipeRig(CameraOptions options = {}) {
    options.samples = kStreamFormat.samples;
    options.bands = kStreamFormat.bands;
    const std::string path = folder_ / "pipe";
    mkfifo(path.c_str(), 0600);
    sensor.emplace(path, options, [](std::string_view) {}, clock);
    pipe_ = Descriptor(open(path.c_str(), O_WRONLY));
  }

  PipeRig& send(std::string_view bytes) {
    for (; !bytes.empty(); bytes.remove_prefix(std::min<std::size_t>(bytes.size(), 4000))) {
      const std::string_view part = bytes.substr(0, 4000);
      EXPECT_EQ(write(pipe_.get(), part.data(), part.size()), std::ssize(part));
      drain();
    }
    return *this;
  }

  /// Until more reads in a row have given nothing than one part has frames.
  void drain() {
    for (int idle = 0; idle < 100;) idle = read() == ReadStatus::line ? 0 : idle + 1;
  }

  /// Gives how many lines the flight had.
  std::uint64_t finish() {
    pipe_ = {};
    while (read() != ReadStatus::end) continue;
    return sensor->lines_at_end().value();
  }

  SetClock clock;
  std::optional<StreamSensor> sensor;
  Placed placed;
  std::vector<LineInfo> lines;

 private:
  ReadStatus read() {
    std::string bytes(kStreamFormat.line_bytes(), ' ');
    LineInfo line;
    const ReadStatus status = sensor->read(std::as_writable_bytes(std::span(bytes)), line, 0ms);
    if (status != ReadStatus::line) return status;
    EXPECT_TRUE(lines.empty() || lines.back().sequence < line.sequence);
    lines.push_back(line);
    if (line.valid) placed[line.sequence] = std::strtoull(bytes.c_str(), nullptr, 10);
    return status;
  }

  test::TemporaryFolder folder_;
  Descriptor pipe_;
};

#define EXPECT_FLIGHT(bytes, count, good, states) \
  {                                               \
    PipeRig rig;                                  \
    EXPECT_EQ(rig.send(bytes).finish(), count);   \
    EXPECT_EQ(rig.placed, good);                  \
    EXPECT_EQ(states_of(*rig.sensor), states);    \
  }

TEST(StreamFaults, a_pipe_finds_the_frame_after_one_of_another_size) {
  for (const LineFormat odd : {LineFormat{5, 4}, {4, 10}, {11, 4}, {3000, 40}}) {
    EXPECT_FLIGHT(frames(0, 50) + frames(50, 1, odd) + frames(51, 49), 100U,
                  without(50, run_of(0, 0, 100)), "degraded refused_frames");
    EXPECT_FLIGHT(frames(0, 50) + frames(50, 1, odd) + frames(50, 50), 100U, run_of(0, 0, 100),
                  "degraded refused_frames");
  }
}

TEST(StreamFaults, a_frame_cut_or_damaged_at_any_byte_loses_only_itself) {
  for (std::size_t at = 1; at < frames(3).size(); ++at) {
    std::string damaged = frames(3);
    damaged[at] ^= 0x11;
    for (const std::string& bad : {frames(3).substr(0, at), frames(3).substr(at), damaged}) {
      SCOPED_TRACE(at);
      EXPECT_FLIGHT(frames(0, 3) + bad + frames(4, 3), 7U, without(3, run_of(0, 0, 7)),
                    "degraded refused_frames");
    }
  }
}

TEST(StreamFaults, garbage_before_or_between_frames_loses_none) {
  std::mt19937 random(1);
  std::string noise(5000, ' ');
  for (char& byte : noise) byte = char(random());
  for (const std::string& garbage : {std::string("S"), std::string("Camera ready\n"), noise,
                                     std::string("SWL1SWL1SWL"), frames(900).substr(30)}) {
    const test::TemporaryFolder folder;
    StreamSensor sensor(folder.write("lines", garbage + frames(0, 5) + garbage + frames(5, 5)),
                        {.samples = 10, .bands = 4}, [](std::string_view) {});
    std::string bytes(kStreamFormat.line_bytes(), ' ');
    std::string all;
    LineInfo line;
    for (ReadStatus status{}; status != ReadStatus::end;) {
      status = sensor.read(std::as_writable_bytes(std::span(bytes)), line, 1s);
      if (status == ReadStatus::line) all += std::to_string(line.sequence) + bytes.front();
    }
    EXPECT_EQ(all, "00112233445566778899") << garbage.size();
    EXPECT_EQ(sensor.lines_at_end(), 10U);
  }
}

TEST(StreamFaults, a_last_frame_that_is_cut_short_is_lost) {
  for (const std::size_t size : {10, 80, 100}) {
    EXPECT_FLIGHT(frames(0, 5) + frames(5).substr(0, size), 6U, run_of(0, 0, 5),
                  "degraded refused_frames");
  }
}

TEST(StreamFaults, old_frames_move_no_line) {
  for (const std::string& old : {frames(0), frames(40), frames(99), frames(0, 20), frames(90, 10),
                                 frames(70) + frames(10)}) {
    EXPECT_FLIGHT(frames(0, 100) + old + frames(100, 50), 150U, run_of(0, 0, 150),
                  "degraded old_frames");
    EXPECT_FLIGHT(frames(0, 100) + old + end_frame(100), 100U, run_of(0, 0, 100),
                  "degraded old_frames");
  }
  EXPECT_FLIGHT(frames(0, 100) + frames(98, 2), 100U, run_of(0, 0, 100), "degraded old_frames");
  EXPECT_FLIGHT(frames(0, 100) + frames(7) + frames(101, 9), 110U, without(100, run_of(0, 0, 110)),
                "degraded old_frames");
}

TEST(StreamFaults, a_wild_number_moves_no_line) {
  for (const std::uint64_t wild : {110UL, 5000UL, 900000UL, 1UL << 40U, UINT64_MAX}) {
    EXPECT_FLIGHT(frames(0, 100) + frames(wild) + frames(101, 49), 150U,
                  without(100, run_of(0, 0, 150)), "degraded refused_frames");
    EXPECT_FLIGHT(frames(wild) + frames(0, 50), 50U, run_of(0, 0, 50), "degraded refused_frames");
  }
  EXPECT_FLIGHT(frames(0, 50) + frames(9000, 5) + frames(50, 50), 100U, run_of(0, 0, 100),
                "degraded refused_frames");
  EXPECT_FLIGHT(frames(0, 50) + frames(9000), 50U, run_of(0, 0, 50), "degraded refused_frames");
}

TEST(StreamFaults, frames_that_change_places_are_put_back) {
  EXPECT_FLIGHT(frames(0, 5) + frames(7) + frames(5, 2) + frames(8, 2), 10U, run_of(0, 0, 10), "");
}

TEST(StreamFaults, a_restart_loses_no_frame_and_counts_none_as_lost) {
  for (const std::uint64_t first : {0UL, 1UL, 40UL, 1UL << 40U}) {
    for (const std::uint64_t count : {2, 20, 200}) {
      EXPECT_FLIGHT(frames(0, 100) + frames(first, count), 100 + count,
                    run_of(100, first, count, run_of(0, 0, 100)), "degraded restarted");
    }
  }
  EXPECT_FLIGHT(frames(0, 10) + frames(0, 50), 60U, run_of(10, 0, 50, run_of(0, 0, 10)),
                "degraded restarted");
}

TEST(StreamFaults, a_slow_cameras_restart_is_believed_before_it_would_look_silent) {
  PipeRig rig({.line_rate_hz = 8});
  for (std::uint64_t frame = 0; frame < 60; ++frame) {
    rig.clock.time += 125ms;
    rig.send(frames(frame < 40 ? 100 + frame : frame));
  }
  EXPECT_EQ(rig.lines.size(), 60U);
}

TEST(StreamFaults, a_long_gap_is_lost_lines_unless_there_was_no_time_for_them) {
  const std::string after = frames(9000, 40);
  EXPECT_FLIGHT(frames(0, 10) + after, 9040U, run_of(9000, 9000, 40, run_of(0, 0, 10)), "");
  for (const auto pause : {0s, 90s}) {
    PipeRig rig({.line_rate_hz = 100});
    rig.send(frames(0, 10)).clock.time += pause;
    rig.drain();
    EXPECT_EQ(rig.send(after).finish(), pause == 0s ? 50U : 9040U);
  }
}

TEST(StreamFaults, joining_a_running_stream_loses_nothing) {
  EXPECT_FLIGHT(frames(5000, 50) + end_frame(5050), 50U, run_of(0, 5000, 50), "");
  EXPECT_FLIGHT(end_frame(5050), 0U, Placed(), "");
  EXPECT_FLIGHT(frames(2, 8), 10U, run_of(2, 2, 8), "");

  PipeRig rig({.keeps_numbers = true});
  EXPECT_EQ(rig.send(frames(500, 50)).finish(), 550U);
  EXPECT_EQ(rig.placed, run_of(500, 500, 50));
  EXPECT_EQ(std::ranges::count(rig.lines, true, &LineInfo::paused), 500);
}

TEST(StreamFaults, refused_frames_are_lost_lines_before_a_good_one_comes) {
  PipeRig rig;
  rig.send(frames(0, 10) + frames(10, 100, {4, 10}));
  EXPECT_GE(rig.lines.size(), 110U - 32);
  rig.clock.time += 60s;
  rig.drain();
  EXPECT_EQ(rig.lines.size(), 110U);
  EXPECT_EQ(rig.placed, run_of(0, 0, 10));
  EXPECT_EQ(states_of(*rig.sensor), "failed refused_frames");
  EXPECT_NE(rig.sensor->conditions()[0].text.find("4 samples by 10 bands"), std::string::npos);

  rig.send(frames(110, 5)).clock.time += 5s;
  EXPECT_EQ(rig.placed, run_of(110, 110, 5, run_of(0, 0, 10)));
  EXPECT_EQ(states_of(*rig.sensor), "degraded refused_frames");
  rig.clock.time += 6s;
  EXPECT_EQ(states_of(*rig.sensor), "");
}

TEST(StreamFaults, a_frame_after_a_gap_does_not_wait_for_ever) {
  PipeRig rig;
  rig.send(frames(0, 5) + frames(8)).clock.time += 2s;
  rig.drain();
  EXPECT_EQ(rig.placed, run_of(8, 8, 1, run_of(0, 0, 5)));
}

TEST(StreamFaults, frames_that_piled_up_in_a_stall_keep_their_times) {
  PipeRig rig({.line_rate_hz = 100});
  for (std::uint64_t number = 0; number < 5; ++number) {
    rig.clock.time += 10ms;
    rig.send(frames(number));
  }
  rig.clock.time += 150ms;
  rig.send(frames(5, 15)).clock.time += 10ms;
  rig.send(frames(20));
  ASSERT_EQ(rig.lines.size(), 21U);
  for (const LineInfo& line : rig.lines) {
    EXPECT_EQ(line.time, rig.lines[0].time + int(line.sequence) * 10ms) << line.sequence;
  }
}

TEST(StreamFaults, any_mix_of_single_faults_leaves_every_good_frame_in_its_place) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    std::string bytes = frames(0, 40);
    Placed good = run_of(0, 0, 40);
    for (std::uint64_t number = 40; number < 400; number += 3) {
      const std::array faults{std::string(),
                              frames(number).substr(0, random() % 148),
                              frames(number, 1, {1 + random() % 9, 4}),
                              frames(random() % number),
                              frames(number + 10 + random() % 2'000'000),
                              std::string(random() % 500, 'S')};
      bytes += faults[random() % faults.size()] + frames(number + 1, 2);
      good = run_of(number + 1, number + 1, 2, good);
    }
    PipeRig rig;
    EXPECT_EQ(rig.send(bytes).finish(), 400U) << seed;
    EXPECT_EQ(rig.placed, good) << seed;
  }
}

#undef EXPECT_FLIGHT

}  // namespace
}  // namespace swathe::hal
