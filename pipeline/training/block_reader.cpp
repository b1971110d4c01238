#include "pipeline/training/block_reader.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "kernels/segment/rhseg.hpp"
#include "pipeline/runtime/stage_chain.hpp"

namespace swathe::pipeline {
namespace {

/// A block whose surroundings are being filled.
class OpenBlock {
 public:
  OpenBlock(SceneBlock block, std::size_t margin, std::size_t scene_samples, std::size_t width)
      : block_(std::move(block)) {
    block_.margin = margin;
    block_.left_samples = std::min(margin, block_.sample);
    samples_ =
        block_.left_samples + std::min(block_.samples + margin, scene_samples - block_.sample);
    block_.surroundings = {(block_.lines + 2 * margin) * samples_, width, std::nanf("")};
  }

  std::size_t end_line() const { return block_.line + block_.lines + block_.margin; }

  void copy_from(const kernels::ImageView& tile, std::size_t first_line) {
    for (std::size_t line = 0; line < tile.lines && first_line + line < end_line(); ++line) {
      if (first_line + line + block_.margin < block_.line) continue;
      const std::size_t from = line * tile.samples + block_.sample - block_.left_samples;
      const std::size_t to = (first_line + line + block_.margin - block_.line) * samples_;
      for (std::size_t i = 0; i < samples_; ++i) {
        if (tile.mask[from + i] != 0)
          std::copy_n(tile.pixels.row(from + i), tile.pixels.cols, block_.surroundings.row(to + i));
      }
    }
  }

  SceneBlock close() && {
    const kernels::Matrix<float>& all = block_.surroundings;
    block_.components = {block_.lines * block_.samples, all.cols()};
    for (std::size_t line = 0; line < block_.lines; ++line) {
      std::copy_n(all.row((block_.margin + line) * samples_ + block_.left_samples),
                  block_.samples * all.cols(), block_.components.row(line * block_.samples));
    }
    if (block_.margin == 0) block_.surroundings = {};
    return std::move(block_);
  }

 private:
  SceneBlock block_;
  std::size_t samples_ = 0;
};

}  // namespace

SceneBlock block_around(const hal::SensorInfo& scene, std::size_t line, std::size_t sample) {
  using kernels::kBlockSide;
  line -= line % kBlockSide;
  sample -= sample % kBlockSide;
  return {0, line, sample, std::min<std::size_t>(kBlockSide, scene.lines.value_or(0) - line),
          std::min(kBlockSide, scene.format.samples - sample)};
}

void read_each_block(kernels::Executor& host, SceneReader& reader,
                     std::span<const SceneBlock> blocks, std::size_t margin,
                     const std::function<void(std::size_t index, SceneBlock block)>& take) {
  const TileFormat& format = reader.format();
  Request request;
  request.fetch<std::uint8_t>(channels::kMask);
  StageChain chain(host, {&reader.prepare(), 1},
                   {format.lines, format.line.samples, format.line.bands}, request);
  const auto memory = host.allocate<std::byte>(chain.output_bytes());
  const auto start_of = [&](std::size_t index) {
    return blocks[index].line - std::min(margin, blocks[index].line);
  };

  std::deque<OpenBlock> open;
  for (std::size_t taken = 0; taken < blocks.size();) {
    if (open.empty()) reader.seek(start_of(taken));
    const std::size_t line = reader.position();
    const auto raw = reader.next();
    kernels::require(raw.has_value(), "a scene ended at line ", line, ", before its stated length");
    const kernels::ImageView tile = chain.run(host, *raw, 0, memory.data())
                                        .image(chain.input<float>(channels::kComponents),
                                               chain.input<std::uint8_t>(channels::kMask));
    const std::size_t end = line + raw->lines;
    for (std::size_t next = taken + open.size(); next < blocks.size() && start_of(next) < end;
         ++next)
      open.emplace_back(blocks[next], margin, tile.samples, tile.pixels.cols);
    for (OpenBlock& block : open) block.copy_from(tile, line);
    for (; !open.empty() && (open.front().end_line() <= end || end == reader.info().lines);
         open.pop_front()) {
      take(taken++, std::move(open.front()).close());
    }
  }
}

}  // namespace swathe::pipeline
