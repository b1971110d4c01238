#include "pipeline/teaching/scene_blocks.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/core/random.hpp"
#include "kernels/segment/rhseg.hpp"
#include "pipeline/training/block_reader.hpp"

namespace swathe::pipeline {
namespace {

using kernels::kBlockSide;

constexpr std::size_t kSampledBlocks = 64;

const FittedStage& first_stage(const Model& model) {
  return model.tiers.front().stages.front();
}

}  // namespace

bool has_data(const SceneBlock& block, std::uint32_t pixel) {
  return !std::isnan(block.components(pixel, 0));
}

std::size_t SceneBlocks::memory_bytes(const Model& model, const hal::LineFormat& format) {
  constexpr std::size_t kWideSide = kBlockSide + 2 * kBlockMargin;
  const std::size_t pixel_bytes = first_stage(model).array("weights").cols * sizeof(float) + 1;
  const std::size_t open_blocks = 2 * kernels::divide_up(format.samples, kBlockSide) + 1;
  const TileFormat read = SceneReader::format_of_reads({.format = format});
  return (open_blocks * kWideSide * kWideSide + read.pixels()) * pixel_bytes + read.bytes() +
         first_stage(model).array_bytes();
}

SceneBlocks::SceneBlocks(kernels::Executor& exec, const Model& model,
                         std::unique_ptr<hal::LineSensor> sensor)
    : exec_(exec),
      host_({.backend = kernels::Backend::cpu, .threads = exec.threads()}),
      reader_(host_, std::move(sensor), first_stage(model)) {
  require_same_bands(model.bands, info());
  kernels::require(info().lines.has_value(), "the scene must know its length");
}

void SceneBlocks::read(std::span<const SceneBlock> blocks, const Visit& visit) {
  read_each_block(
      host_, reader_, blocks, kBlockMargin, [&](std::size_t index, const SceneBlock& block) {
        visit(index, block);
        exec_.report_progress("reading",
                              static_cast<double>(index + 1) / static_cast<double>(blocks.size()));
      });
}

std::vector<std::uint32_t> SceneBlocks::allowed_pixels(const SceneBlock& block,
                                                       const PixelFilter& filter) const {
  std::vector<std::uint32_t> pixels;
  for (std::uint32_t pixel = 0; pixel < block.lines * block.samples; ++pixel) {
    const auto [line, sample] = position_of(block, pixel);
    if (line < filter.first_line || line >= filter.end_line) continue;
    if (filter.within.empty() || filter.within[line * info().format.samples + sample] != 0)
      pixels.push_back(pixel);
  }
  return pixels;
}

/// Reservoir sampling, so that memory does not grow with the scene.
std::vector<SceneBlock> SceneBlocks::draw_blocks(const PixelFilter& filter) const {
  kernels::Random random(1);
  std::vector<SceneBlock> drawn;
  std::size_t seen = 0;
  const std::size_t end = std::min<std::size_t>(filter.end_line, info().lines.value_or(0));
  for (std::size_t line = filter.first_line / kBlockSide * kBlockSide; line < end;
       line += kBlockSide) {
    for (std::size_t sample = 0; sample < info().format.samples; sample += kBlockSide) {
      SceneBlock block = block_around(info(), line, sample);
      if (!filter.within.empty() && allowed_pixels(block, filter).empty()) continue;
      const std::size_t place = seen < kSampledBlocks ? seen : random.below(seen + 1);
      drawn.resize(std::min(++seen, kSampledBlocks));
      if (place < drawn.size()) drawn[place] = std::move(block);
    }
  }
  std::ranges::sort(drawn, {}, [](const SceneBlock& block) { return position_of(block, 0); });
  return drawn;
}

void SceneBlocks::read_sample(const PixelFilter& filter, const VisitSample& visit) {
  const std::vector<SceneBlock> blocks = draw_blocks(filter);
  std::size_t allowed = 0;
  for (const SceneBlock& block : blocks) allowed += allowed_pixels(block, filter).size();
  kernels::Random random(1);
  read(blocks, [&](std::size_t /*index*/, const SceneBlock& block) {
    std::vector<std::uint32_t> pixels = allowed_pixels(block, filter);
    std::erase_if(pixels, [&](std::uint32_t pixel) {
      return !has_data(block, pixel) || random.below(allowed) >= kMostSampledPixels;
    });
    if (!pixels.empty()) visit(block, pixels);
  });
}

BlockChain SceneBlocks::chain_of(std::span<const FittedStage> later_stages,
                                 std::size_t classes) const {
  return {exec_,
          later_stages,
          {kBlockSide, kBlockSide + 2 * kBlockMargin, reader_.prepare().array("weights").cols,
           classes}};
}

}  // namespace swathe::pipeline
