#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "pipeline/model/model.hpp"
#include "pipeline/training/block_chain.hpp"
#include "pipeline/training/scene_reader.hpp"

namespace swathe::pipeline {

struct PixelPosition {
  std::size_t line = 0;
  std::size_t sample = 0;

  auto operator<=>(const PixelPosition&) const = default;
};

/// Which pixels may be chosen.
struct PixelFilter {
  std::size_t first_line = 0;
  std::size_t end_line = SIZE_MAX;
  std::span<const Label> within = {};  ///< One for each pixel, and 0 to leave it out; or empty.
};

/// A recorded scene of any length, seen through a model a few blocks at a time.
class SceneBlocks {
 public:
  using Visit = std::function<void(std::size_t index, const SceneBlock& block)>;
  using VisitSample =
      std::function<void(const SceneBlock& block, std::span<const std::uint32_t> pixels)>;

  static constexpr std::size_t kMostSampledPixels = 16384;

  /// What it holds while it reads.
  static std::size_t memory_bytes(const Model& model, const hal::LineFormat& format);

  /// The sensor must know its length and be able to seek, and the model be calibrated for it.
  /// Throws std::invalid_argument if their bands differ.
  SceneBlocks(kernels::Executor& exec, const Model& model, std::unique_ptr<hal::LineSensor> sensor);

  kernels::Executor& exec() const { return exec_; }
  const hal::SensorInfo& info() const { return reader_.info(); }

  /// The blocks must be in raster order.
  void read(std::span<const SceneBlock> blocks, const Visit& visit);
  /// Visits a random sample of the pixels that have data. Every call gives the same.
  void read_sample(const PixelFilter& filter, const VisitSample& visit);

  /// Runs these stages, which follow the first, on any of its blocks.
  BlockChain chain_of(std::span<const FittedStage> later_stages, std::size_t classes) const;

 private:
  std::vector<std::uint32_t> allowed_pixels(const SceneBlock& block,
                                            const PixelFilter& filter) const;
  std::vector<SceneBlock> draw_blocks(const PixelFilter& filter) const;

  kernels::Executor& exec_;
  kernels::Executor host_;
  SceneReader reader_;
};

inline PixelPosition position_of(const SceneBlock& block, std::uint32_t pixel) {
  return {block.line + pixel / block.samples, block.sample + pixel % block.samples};
}

bool has_data(const SceneBlock& block, std::uint32_t pixel);

}  // namespace swathe::pipeline
