// survey train MODEL   fits a model that uses this program's own stage
// survey fly MISSION   flies it on this program's own camera

#include <csignal>
#include <cstring>
#include <iostream>
#include <random>

#include "firmware/swathed/program.hpp"
#include "hal/clock/clock.hpp"
#include "hal/process/stop_signals.hpp"
#include "kernels/classify/knn_vote.hpp"
#include "pipeline/runtime/stage.hpp"
#include "pipeline/training/train.hpp"

namespace {

using namespace swathe;
using kernels::Label;

constexpr std::size_t kLines = 192;
constexpr std::size_t kSamples = 96;
constexpr std::size_t kBands = 24;

/// Three crops, in diagonal strips 32 pixels wide.
Label crop_at(std::size_t line, std::size_t sample) {
  return static_cast<Label>(1 + (line + sample) / 32 % 3);
}

/// A sensor driver. A real one would wait on its vendor's library where this one draws a line.
class PatternCamera final : public hal::LineSensor {
 public:
  explicit PatternCamera(unsigned seed) : noise_(seed) {}

  const hal::SensorInfo& info() const override { return info_; }

  hal::ReadStatus read(std::span<std::byte> bytes, hal::LineInfo& line,
                       std::chrono::nanoseconds /*timeout*/) override {
    if (next_ == kLines) return hal::ReadStatus::end;
    for (std::size_t band = 0; band < kBands; ++band) {
      for (std::size_t sample = 0; sample < kSamples; ++sample) {
        const bool is_bright = 1 + band / 8 == crop_at(next_, sample);
        const auto counts = static_cast<std::uint16_t>((is_bright ? 900 : 500) + noise_() % 200);
        std::memcpy(&bytes[(band * kSamples + sample) * sizeof counts], &counts, sizeof counts);
      }
    }
    line = {.sequence = next_++, .time = hal::monotonic_clock().now(), .valid = true};
    return hal::ReadStatus::line;
  }

 private:
  hal::SensorInfo info_{.format = {kSamples, kBands, hal::SampleType::uint16}, .lines = kLines};
  std::minstd_rand noise_;
  std::size_t next_ = 0;
};

/// A stage that gives each pixel the class whose mean is nearest. It works through a primitive, and
/// so runs on either back end.
class NearestMean final : public pipeline::Stage {
 public:
  pipeline::FittedStage fit(const pipeline::Training& training) const override {
    const kernels::Matrix<float> features = training.labelled_features();
    const std::vector<Label> labels = training.labels();
    std::map<Label, std::vector<std::size_t>> members;
    for (std::size_t row = 0; row < labels.size(); ++row) members[labels[row]].push_back(row);

    kernels::Matrix<float> means(members.size(), features.cols());
    std::vector<Label> classes;
    for (const auto& [label, rows] : members) {
      for (std::size_t col = 0; col < features.cols(); ++col) {
        float sum = 0;
        for (const std::size_t row : rows) sum += features(row, col);
        means(classes.size(), col) = sum / static_cast<float>(rows.size());
      }
      classes.push_back(label);
    }
    return {.name = {}, .arrays = {{"means", means}, {"classes", pipeline::column(classes)}}};
  }

  std::size_t declare(const kernels::Executor& exec, const pipeline::FittedStage& fitted,
                      pipeline::TileLayout& layout) const override {
    const std::size_t count =
        fitted.array("means", pipeline::FittedStage::kAny, layout.features()).rows;
    for (const Label label : fitted.array<Label>("classes", count, 1).flat()) {
      kernels::require(label >= 1 && label <= layout.classes, "the legend lacks class ", label);
    }
    layout.reserve_labels();
    return knn_vote_scratch_bytes(exec, {count, layout.rows, layout.features(), 1});
  }

  void run(kernels::Executor& exec, const pipeline::LoadedStage& stage,
           pipeline::TileData& tile) const override {
    classify_knn(exec, stage.array("means"), stage.array<Label>("classes").flat(), tile.features, 1,
                 tile.take_labels());
  }
};

void train(const std::string& model_file) {
  pipeline::TrainingScene scene{.open = [] { return std::make_unique<PatternCamera>(1); }};
  for (std::size_t pixel = 0; pixel < kLines * kSamples; ++pixel) {
    scene.labels.push_back(crop_at(pixel / kSamples, pixel % kSamples));
  }
  kernels::Executor exec;
  const pipeline::Model model = pipeline::train(
      exec, {&scene, 1},
      {{"wheat", {230, 190, 80}}, {"maize", {60, 160, 70}}, {"flax", {90, 120, 220}}},
      {.embedding = "none", .classifier = "nearest-mean"});
  pipeline::save_model(model, model_file);
}

void fly(const std::string& mission_file) {
  // Neither a closed log nor a limit on the size of files should end a flight.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const hal::StopSignals signals;
  firmware::Arguments arguments;
  arguments.mission = mission_file;
  arguments.driver = [](const config::Mission&) {
    firmware::Sensors sensors;
    sensors.lines = std::make_unique<PatternCamera>(2);
    sensors.name = "the pattern camera";
    return sensors;
  };
  firmware::run_program(arguments, signals.token());
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    kernels::require(words.size() == 2 && (words[0] == "train" || words[0] == "fly"),
                     "usage: survey train MODEL, or survey fly MISSION");
    pipeline::register_stage("nearest-mean", std::make_unique<NearestMean>());
    (words[0] == "train" ? train : fly)(words[1]);
    return 0;
  } catch (const std::invalid_argument& error) {
    std::cerr << "survey: " << error.what() << '\n';
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "survey: " << error.what() << '\n';
    return 1;
  }
}
