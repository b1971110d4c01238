#include "pipeline/training/blocks.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "kernels/segment/rhseg.hpp"
#include "pipeline/training/block_reader.hpp"

namespace swathe::pipeline {
namespace {

using kernels::kBlockSide;
using kernels::require;

constexpr std::size_t kRandomBlocks = 96;
/// A class is drawn from this many blocks if it has them, and from more until it fills the samples.
constexpr std::size_t kBlocksPerClass = 16;

std::vector<SceneBlock> all_blocks(std::span<const TrainingScene> scenes,
                                   std::vector<std::size_t>& widths) {
  std::vector<SceneBlock> blocks;
  for (std::size_t s = 0; s < scenes.size(); ++s) {
    const hal::SensorInfo info = scenes[s].open()->info();
    require(info.lines.has_value(), "a training scene must know its length");
    const std::size_t lines = *info.lines;
    const std::size_t samples = widths.emplace_back(info.format.samples);
    require(scenes[s].labels.empty() || scenes[s].labels.size() == lines * samples, "a cube has ",
            lines * samples, " pixels, but its label map has ", scenes[s].labels.size());
    for (std::size_t line = 0; line < lines; line += kBlockSide) {
      for (std::size_t sample = 0; sample < samples; sample += kBlockSide) {
        blocks.emplace_back(block_around(info, line, sample)).scene = s;
      }
    }
  }
  return blocks;
}

std::map<Label, std::size_t> count_labels(const SceneBlock& block, std::span<const Label> labels,
                                          std::size_t width) {
  std::map<Label, std::size_t> counts;
  for (std::size_t line = block.line; !labels.empty() && line < block.line + block.lines; ++line) {
    for (const Label label : labels.subspan(line * width + block.sample, block.samples)) {
      if (label != kNoData && label != kUnknown) ++counts[label];
    }
  }
  return counts;
}

std::vector<SceneBlock> choose_blocks(std::span<const TrainingScene> scenes, std::size_t classes,
                                      std::size_t samples, kernels::Random& random) {
  std::vector<std::size_t> widths;
  std::vector<SceneBlock> blocks = all_blocks(scenes, widths);
  random.shuffle(std::span(blocks));
  std::vector<std::size_t> blocks_with(classes + 1);
  std::vector<std::size_t> pixels_of(classes + 1);
  std::vector<SceneBlock> chosen;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    blocks[i].is_random = i < kRandomBlocks;
    bool wanted = blocks[i].is_random;
    const auto counts =
        count_labels(blocks[i], scenes[blocks[i].scene].labels, widths[blocks[i].scene]);
    for (const auto& [label, count] : counts) {
      require(label <= classes, "a pixel has the label ", label, ", but the legend ends at ",
              classes);
      wanted = wanted || blocks_with[label] < kBlocksPerClass || pixels_of[label] < samples;
    }
    if (!wanted) continue;
    for (const auto& [label, count] : counts) {
      ++blocks_with[label];
      pixels_of[label] += count;
    }
    chosen.push_back(blocks[i]);
  }
  std::ranges::sort(chosen, {},
                    [](const SceneBlock& b) { return std::tuple(b.scene, b.line, b.sample); });
  return chosen;
}

}  // namespace

std::size_t block_margin(const TrainOptions& options) {
  const bool may_have_halo = !options.reaches.empty() || options.score_reach > 0 ||
                             !options.first_stages.empty() || !options.last_stages.empty();
  return may_have_halo ? kBlockMargin : 0;
}

std::vector<SceneBlock> read_blocks(kernels::Executor& exec, std::span<const TrainingScene> scenes,
                                    const FittedStage& prepare, std::size_t classes,
                                    const TrainOptions& options, kernels::Random& random) {
  std::vector<SceneBlock> blocks = choose_blocks(scenes, classes, options.samples, random);
  kernels::Executor host({.backend = kernels::Backend::cpu, .threads = exec.threads()});
  const std::size_t margin = block_margin(options);
  const std::size_t wide_side = margin > 0 ? kBlockSide + 2 * margin : 0;
  const std::size_t block_bytes = (kBlockSide * kBlockSide + wide_side * wide_side) *
                                  prepare.array("weights").cols * sizeof(float);
  exec.require_memory(static_cast<double>(blocks.size() * block_bytes),
                      kernels::join_text("training on ", blocks.size(), " blocks of the cubes"),
                      "use fewer samples or components");
  for (std::size_t s = 0; s < scenes.size(); ++s) {
    const std::span<SceneBlock> own = std::ranges::equal_range(blocks, s, {}, &SceneBlock::scene);
    SceneReader reader(exec, scenes[s], prepare);
    read_each_block(host, reader, own, margin,
                    [&](std::size_t index, SceneBlock block) { own[index] = std::move(block); });
  }
  return blocks;
}

}  // namespace swathe::pipeline
