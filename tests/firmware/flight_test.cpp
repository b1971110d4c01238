#include "firmware/flight.hpp"

#include <atomic>
#include <functional>
#include <stdexcept>
#include <thread>
#include <utility>

#include "kernels/core/random.hpp"
#include "pipeline/training/train.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/data.hpp"

namespace swathe::firmware {
namespace {

constexpr std::size_t kSamples = 16;
constexpr std::size_t kTileLines = 8;

/// Gives some lines of noise, and after them whatever `afterwards` decides.
class Camera final : public hal::LineSensor {
 public:
  Camera(std::uint64_t lines, std::function<hal::ReadStatus()> afterwards)
      : lines_(lines), afterwards_(std::move(afterwards)) {}

  void give_more(std::uint64_t lines) { lines_ += lines; }
  void announce_length() { info_.lines = lines_; }

  const hal::SensorInfo& info() const override { return info_; }
  hal::ReadStatus read(std::span<std::byte> bytes, hal::LineInfo& line,
                       std::chrono::nanoseconds /*timeout*/) override {
    if (next_ == lines_) return afterwards_();
    for (std::byte& byte : bytes) byte = std::byte(random_.below(256));
    line = {next_++, hal::monotonic_clock().now(), {}, true};
    return hal::ReadStatus::line;
  }

 private:
  hal::SensorInfo info_{{kSamples, 6, hal::SampleType::uint8}};
  kernels::Random random_{1};
  std::uint64_t lines_;
  std::uint64_t next_ = 0;
  std::function<hal::ReadStatus()> afterwards_;
};

/// A link that is up, takes everything and never answers.
struct MuteLink final : hal::VehicleLink {
  std::uint64_t connection() override { return 1; }
  bool send(std::string_view /*message*/) override {
    if (++packets > breaks_after) throw std::runtime_error("the radio broke");
    return true;
  }
  std::optional<std::string> receive() override { return {}; }
  void wait(std::chrono::nanoseconds /*timeout*/) override {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  void wake() override {}

  std::atomic<int> packets = 0;
  int breaks_after = 1000;
};

hal::ReadStatus silence() {
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return hal::ReadStatus::timeout;
}

pipeline::Model small_model(kernels::Executor& exec) {
  pipeline::TrainingScene scene;
  scene.open = [] {
    auto camera = std::make_unique<Camera>(16, [] { return hal::ReadStatus::end; });
    camera->announce_length();
    return camera;
  };
  for (std::size_t pixel = 0; pixel < 16 * kSamples; ++pixel) scene.labels.push_back(pixel % 2 + 1);
  return pipeline::train(exec, {&scene, 1}, {{"a"}, {"b"}},
                         {.cheaper_tiers = false, .embedding = "none"});
}

const hal::Meters& no_meters() {
  static const hal::Meters meters({.meter = "none"}, false, 1);
  return meters;
}

struct Bench {
  FlightReport fly(kernels::Executor& exec, hal::LineSensor& sensor) {
    const pipeline::Model model = small_model(exec);
    FlightOptions options;
    options.storage_dir = folder.path();
    options.tile_lines = kTileLines;
    return Flight({exec, sensor, link, hal::monotonic_clock(), no_meters()}, model, options)
        .run(stop.get_token());
  }

  test::TemporaryFolder folder;
  MuteLink link;
  std::stop_source stop;
};

SWATHE_BACKEND_SUITE(FlightThreads);

TEST_P(FlightThreads, a_finished_tile_leaves_without_waiting_for_the_next) {
  Bench bench;
  Camera camera(kTileLines + 3, [&] {
    if (bench.link.packets == 2) bench.stop.request_stop();
    return silence();
  });
  const FlightReport report = bench.fly(exec(), camera);
  EXPECT_EQ(report.lines_processed, kTileLines);
  EXPECT_FALSE(report.ended);
  EXPECT_EQ(report.packets_waiting, 2U);
}

TEST_P(FlightThreads, a_failing_sensor_ends_the_run_and_its_whole_tiles_are_kept) {
  Bench bench;
  Camera camera(3 * kTileLines + 1,
                []() -> hal::ReadStatus { throw std::runtime_error("the camera broke"); });
  EXPECT_THROW(bench.fly(exec(), camera), std::runtime_error);
  EXPECT_EQ(Outbox(bench.folder.path()).size(), 4U);
}

TEST_P(FlightThreads, a_failing_downlink_ends_an_endless_run) {
  Bench bench;
  bench.link.breaks_after = 3;
  Camera camera(~std::uint64_t{0}, silence);
  EXPECT_THROW(bench.fly(exec(), camera), std::runtime_error);
}

/// Sends up a model once it has heard a tile, and notes which model made each.
struct UploadingLink final : hal::VehicleLink {
  std::uint64_t connection() override { return 1; }
  bool send(std::string_view bytes) override {
    const Packet packet = unseal(bytes);
    const Message message = decode_message(packet.payload);
    if (std::holds_alternative<ClassTile>(message)) tile_models.push_back(packet.envelope.model_id);
    if (tile_models.size() == 2) stop.request_stop();
    if (const auto* answer = std::get_if<CommandResult>(&message)) {
      result = *answer;
      answered = true;
    }
    return true;
  }
  std::optional<std::string> receive() override {
    if (tile_models.empty() || file.empty()) return {};
    return seal({{"vehicle", 0, 1}, encode_message(Command{"model", {}, std::exchange(file, {})})});
  }
  void wait(std::chrono::nanoseconds /*timeout*/) override { silence(); }
  void wake() override {}

  std::string file;
  std::vector<std::uint32_t> tile_models;
  CommandResult result;
  std::atomic<bool> answered = false;
  std::stop_source stop;
};

/// Fails once on the thread that has armed it, which is how a self-test is made to fail.
struct TrippingClock final : hal::Clock {
  std::chrono::nanoseconds now() const override {
    if (std::exchange(armed, false)) throw std::runtime_error("the self-test tripped");
    return hal::monotonic_clock().now();
  }
  void sleep_until(std::chrono::nanoseconds time) override {
    hal::monotonic_clock().sleep_until(time);
  }

  static inline thread_local bool armed = false;
};

TEST_P(FlightThreads, a_model_is_swapped_between_tiles_or_rolled_back_if_its_self_test_fails) {
  const pipeline::Model old_model = small_model(exec());
  pipeline::Model new_model = old_model;
  new_model.legend.push_back({"c"});
  for (const bool fails : {false, true}) {
    const test::TemporaryFolder folder;
    pipeline::save_model(new_model, folder / "new");
    UploadingLink link;
    link.file = folder.read("new");
    Camera camera(kTileLines, [&] {
      if (link.answered) camera.give_more(kTileLines);
      return silence();
    });
    FlightOptions options{.storage_dir = folder.path(), .tile_lines = kTileLines};
    options.admit_model = [fails](pipeline::Model model, std::size_t /*extra_bytes*/) {
      TrippingClock::armed = fails;
      return model;
    };
    TrippingClock clock;
    Flight({exec(), camera, link, clock, no_meters()}, old_model, options)
        .run(link.stop.get_token());

    EXPECT_EQ(link.result.done, !fails) << link.result.text;
    EXPECT_EQ(link.result.text.ends_with("the old model is flown again"), fails);
    EXPECT_EQ(link.tile_models.at(0), model_id(old_model));
    EXPECT_EQ(link.tile_models.at(1), model_id(fails ? old_model : new_model));
  }
}

}  // namespace
}  // namespace swathe::firmware
