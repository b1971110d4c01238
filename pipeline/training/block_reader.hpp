#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "pipeline/training/scene_reader.hpp"
#include "pipeline/training/training_set.hpp"

namespace swathe::pipeline {

/// The margin that lets a block's pixels see what they would in flight.
inline constexpr std::size_t kBlockMargin = 16;

/// The block of a scene that holds this pixel, without its components.
SceneBlock block_around(const hal::SensorInfo& scene, std::size_t line, std::size_t sample);

/// Reads blocks of one scene, given in raster order, through the reader's first stage. It hands
/// each to `take` once it is whole, so at most two rows of them are in memory. `host` is a CPU's.
void read_each_block(kernels::Executor& host, SceneReader& reader,
                     std::span<const SceneBlock> blocks, std::size_t margin,
                     const std::function<void(std::size_t index, SceneBlock block)>& take);

}  // namespace swathe::pipeline
