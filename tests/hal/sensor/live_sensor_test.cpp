#include <deque>

#include "hal/sensor/genicam_sensor.hpp"
#include "hal/sensor/stream_sensor.hpp"
#include "tests/support/data.hpp"

namespace swathe::hal {
namespace {

using namespace std::chrono_literals;
using Numbers = std::vector<std::uint64_t>;

Numbers read_lines(LineSensor& sensor, std::size_t most) {
  std::vector<std::byte> bytes(sensor.info().format.line_bytes());
  Numbers numbers;
  for (LineInfo line; numbers.size() < most;) {
    const ReadStatus status = sensor.read(bytes, line, 10ms);
    if (status == ReadStatus::end) break;
    if (status == ReadStatus::line) numbers.push_back(line.sequence);
  }
  return numbers;
}

class ScriptedCamera final : public FrameCamera {
 public:
  explicit ScriptedCamera(std::deque<std::uint64_t> ids) : ids_(std::move(ids)) {}

  std::optional<Frame> next(std::span<std::byte> /*bytes*/,
                            std::chrono::nanoseconds /*timeout*/) override {
    if (ids_.empty()) return std::nullopt;
    const Frame frame{ids_.front()};
    ids_.pop_front();
    return frame;
  }
  bool connected() const override { return !ids_.empty(); }

 private:
  std::deque<std::uint64_t> ids_;
};

Numbers lines_of(const std::deque<std::uint64_t>& ids, std::size_t count) {
  int attempts = 0;
  const auto connect = [&](const LineFormat& /*format*/) {
    if (++attempts == 2) throw std::runtime_error("not there yet");
    return std::make_unique<ScriptedCamera>(ids);
  };
  GenicamSensor sensor({.samples = 2, .bands = 2}, connect, [](std::string_view) {});
  return read_lines(sensor, count);
}

TEST(GenicamSensor, lines_follow_the_frame_ids_across_their_wrap) {
  EXPECT_EQ(lines_of({65533, 65535, 1, 1, 4}, 4), (Numbers{0, 2, 3, 6}));
  EXPECT_EQ(lines_of({65534, 2}, 2), (Numbers{0, 3}));
  EXPECT_EQ(lines_of({65535, 0, 1}, 3), (Numbers{0, 1, 2}));
  EXPECT_EQ(lines_of({65535, 65536, 65540}, 3), (Numbers{0, 1, 5}));
}

TEST(GenicamSensor, an_id_that_starts_again_is_no_loss) {
  EXPECT_EQ(lines_of({900, 1, 2}, 3), (Numbers{0, 1, 2}));
  EXPECT_EQ(lines_of({7, 8}, 4), (Numbers{0, 1, 2, 3}));
}

std::string frame_of(const StreamFrame& frame) {
  std::string bytes(frame.format.line_bytes() + kStreamFrameExtraBytes, 'x');
  seal_stream_frame(frame, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

TEST(StreamSensor, repeats_restarts_and_other_layouts_are_told_from_losses) {
  constexpr LineFormat kFormat{3, 2};
  std::string bytes;
  for (const std::uint64_t number : {1, 1, 2, 5, 0}) bytes += frame_of({kFormat, number});
  bytes += frame_of({{2, 3}, 1}) + frame_of({kFormat, 2});
  bytes += frame_of({.format = kFormat, .sequence = 5, .is_end = true});
  const test::TemporaryFolder folder;
  std::string warnings;
  StreamSensor sensor(folder.write("lines", bytes), {.samples = 3, .bands = 2},
                      [&](std::string_view warning) { warnings += warning; });
  EXPECT_EQ(read_lines(sensor, 100), (Numbers{1, 2, 5, 6, 8}));
  EXPECT_EQ(sensor.lines_at_end(), 11U);
  EXPECT_FALSE(sensor.info().lines) << "other threads read it, so it must not change";
  EXPECT_NE(warnings.find("2 samples by 3 bands"), std::string::npos) << warnings;
}

TEST(StreamSensor, half_a_line_at_the_end_of_a_pipe_is_lost) {
  const test::TemporaryFolder folder;
  StreamSensor sensor(folder.write("lines", std::string(30, 'x')), {.samples = 3, .bands = 2},
                      [](std::string_view) {});
  EXPECT_EQ(read_lines(sensor, 100), (Numbers{0, 1}));
  EXPECT_EQ(sensor.lines_at_end(), 3U);
}

}  // namespace
}  // namespace swathe::hal
