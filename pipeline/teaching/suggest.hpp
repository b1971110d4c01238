#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "pipeline/teaching/scene_blocks.hpp"

namespace swathe::pipeline {

/// The pixels most worth labelling, in raster order. It cuts the scene's features into `count`
/// clusters, and takes the pixel nearest the centre of each. A scene with fewer different pixels
/// gives fewer. Throws std::invalid_argument if no pixel that the filter allows has data.
std::vector<PixelPosition> suggest(SceneBlocks& scene, const Model& model, std::size_t count,
                                   const PixelFilter& filter = {});

/// CSV with the columns line, sample and class, of which the last is left to be filled in.
std::string table_to_label(std::span<const PixelPosition> pixels);

}  // namespace swathe::pipeline
