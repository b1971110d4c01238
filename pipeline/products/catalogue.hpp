#pragma once

#include <cstddef>

namespace swathe::pipeline {

struct CatalogueOptions {
  bool is_on = false;
  std::size_t block_samples = 64;  ///< A block has the lines of one tile.
};

}  // namespace swathe::pipeline
