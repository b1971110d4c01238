#include "pipeline/training/blocks.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "kernels/segment/rhseg.hpp"
#include "pipeline/runtime/stage_chain.hpp"
#include "pipeline/training/scene_reader.hpp"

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
        blocks.push_back({s, line, sample, std::min(kBlockSide, lines - line),
                          std::min(kBlockSide, samples - sample)});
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

void copy_lines(const kernels::ImageView& tile, std::size_t first_line, SceneBlock& block) {
  const std::size_t width = tile.pixels.cols;
  if (block.components.rows() == 0)
    block.components = {block.lines * block.samples, width, std::nanf("")};
  for (std::size_t line = 0; line < tile.lines; ++line) {
    for (std::size_t sample = 0; sample < block.samples; ++sample) {
      const std::size_t pixel = line * tile.samples + block.sample + sample;
      if (tile.mask[pixel] == 0) continue;
      std::copy_n(tile.pixels.row(pixel), width,
                  block.components.row((first_line + line - block.line) * block.samples + sample));
    }
  }
}

/// Fills the blocks, which are those of one scene.
void fill_blocks(kernels::Executor& host, SceneReader& reader, std::span<SceneBlock> blocks) {
  const TileFormat& format = reader.format();
  Request request;
  request.fetch<std::uint8_t>(channels::kMask);
  StageChain chain(host, {&reader.prepare(), 1},
                   {format.lines, format.line.samples, format.line.bands}, request);
  const auto memory = host.allocate<std::byte>(chain.output_bytes());
  for (std::size_t line = 0; !blocks.empty();) {
    const auto raw = reader.next();
    require(raw.has_value(), "a training scene ended at line ", line, ", before its stated length");
    const std::size_t top = blocks.front().line;
    const auto row =
        blocks.first(std::ranges::upper_bound(blocks, top, {}, &SceneBlock::line) - blocks.begin());
    if (line >= top) {
      const kernels::ImageView tile = chain.run(host, *raw, 0, memory.data())
                                          .image(chain.input<float>(channels::kComponents),
                                                 chain.input<std::uint8_t>(channels::kMask));
      for (SceneBlock& block : row) copy_lines(tile, line, block);
    }
    line += raw->lines;
    if (line >= top + row.front().lines) blocks = blocks.subspan(row.size());
  }
}

}  // namespace

std::vector<SceneBlock> read_blocks(kernels::Executor& exec, std::span<const TrainingScene> scenes,
                                    const FittedStage& prepare, std::size_t classes,
                                    const TrainOptions& options, kernels::Random& random) {
  std::vector<SceneBlock> blocks = choose_blocks(scenes, classes, options.samples, random);
  kernels::Executor host({.backend = kernels::Backend::cpu, .threads = exec.threads()});
  const std::size_t block_bytes =
      kBlockSide * kBlockSide * prepare.array("weights").cols * sizeof(float);
  exec.require_memory(static_cast<double>(blocks.size() * block_bytes),
                      kernels::join_text("training on ", blocks.size(), " blocks of the cubes"),
                      "use fewer samples or components");
  for (std::size_t s = 0; s < scenes.size(); ++s) {
    const auto own = std::ranges::equal_range(blocks, s, {}, &SceneBlock::scene);
    SceneReader reader(exec, scenes[s], prepare);
    fill_blocks(host, reader, {own.begin(), own.end()});
  }
  return blocks;
}

}  // namespace swathe::pipeline
