#include "tests/pipeline/striped_scene.hpp"

#include <algorithm>
#include <memory>

#include "kernels/core/random.hpp"

namespace swathe::test {
namespace {

using pipeline::Label;

class TileSensor final : public hal::LineSensor {
 public:
  explicit TileSensor(pipeline::Tile tile)
      : tile_(tile), info_{.format = tile.format.line, .lines = tile.lines.size()} {}

  const hal::SensorInfo& info() const override { return info_; }
  hal::ReadStatus read(std::span<std::byte> bytes, hal::LineInfo& line,
                       std::chrono::nanoseconds) override {
    if (next_ == tile_.lines.size()) return hal::ReadStatus::end;
    std::ranges::copy(tile_.bytes.subspan(next_ * bytes.size(), bytes.size()), bytes.begin());
    line = tile_.lines[next_++];
    return hal::ReadStatus::line;
  }

 private:
  pipeline::Tile tile_;
  hal::SensorInfo info_;
  std::size_t next_ = 0;
};

}  // namespace

StripedScene::StripedScene(std::size_t lines, std::size_t samples, std::size_t bands)
    : format{{samples, bands}, lines} {
  kernels::Random random(lines);
  const auto material = [&](std::size_t sample) { return sample * 3 / samples; };
  for (std::size_t line = 0; line < lines; ++line) {
    line_infos.push_back({.sequence = line, .valid = true});
    for (std::size_t sample = 0; sample < samples; ++sample) truth.push_back(1 + material(sample));
    for (std::size_t i = 0; i < bands * samples; ++i) {
      values.push_back(1000 + 300 * ((material(i % samples) + i / samples) % 3) +
                       random.below(150));
    }
  }
}

pipeline::Tile StripedScene::tile() const {
  return {format, line_infos, std::as_bytes(std::span(values))};
}

pipeline::TrainingScene StripedScene::for_training() const {
  return {[this] { return std::make_unique<TileSensor>(tile()); }, truth};
}

double StripedScene::accuracy(const std::vector<Label>& map) const {
  double right = 0;
  for (std::size_t p = 0; p < truth.size(); ++p) right += map.at(p) == truth[p] ? 1 : 0;
  return right / static_cast<double>(truth.size());
}

pipeline::TrainOptions small_options() {
  return {.cheaper_tiers = false,
          .components = 6,
          .anchors = 100,
          .landmarks = 20,
          .dimensions = 4,
          .samples = 150};
}

pipeline::Model train_on(kernels::Executor& exec, const StripedScene& scene,
                         const pipeline::TrainOptions& options) {
  const pipeline::TrainingScene training = scene.for_training();
  return train(exec, {&training, 1},
               {{"water", {0, 0, 255}}, {"grass", {0, 200, 0}}, {"sand", {230, 200, 90}}}, options);
}

pipeline::Request request_for(const pipeline::Model& model, const pipeline::TileFormat& format,
                              const pipeline::ProductOptions& options) {
  return pipeline::ProductSet({options, model, {format.line}, format.lines}).request();
}

std::vector<Label> process(pipeline::Processor& processor, const pipeline::Tile& tile,
                           std::size_t tier) {
  processor.start(tile, tier);
  const auto classes = class_labels(processor.finish()).flat();
  return {classes.begin(), classes.end()};
}

std::vector<Label> process(kernels::Executor& exec, const pipeline::Model& model,
                           const StripedScene& scene) {
  pipeline::Processor processor(exec, model, scene.format, request_for(model, scene.format));
  return process(processor, scene.tile());
}

}  // namespace swathe::test
