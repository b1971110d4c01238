#pragma once

#include <algorithm>
#include <cstddef>

#include "pipeline/model/conditioning.hpp"
#include "pipeline/released/tile_data.hpp"
#include "pipeline/stages/raw_input.hpp"

namespace swathe::pipeline {

class SpectraBuffer : public SpectraWorkspace {
 public:
  using SpectraWorkspace::SpectraWorkspace;

  /// What it takes, and what `read` borrows besides or else `other_bytes`.
  static std::size_t scratch_bytes(const TileLayout& layout, std::size_t other_bytes) {
    return kernels::workspace_bytes<SpectraBuffer>(layout.lines, layout.samples, layout.bins) +
           std::max(layout.prepare_scratch_bytes, other_bytes);
  }
};

}  // namespace swathe::pipeline
