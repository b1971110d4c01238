#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "firmware/wire/products.hpp"
#include "kernels/core/views.hpp"

// The messages of the downlink by content. wire.proto describes their fields.
namespace swathe::firmware {

struct Catalogue {
  struct ClassCount {
    kernels::Label label = kernels::kNoData;
    std::uint32_t pixels = 0;
  };

  struct Block {
    std::vector<ClassCount> classes = {};  ///< Without the pixels that have no data.
    std::uint32_t detections = 0;

    /// Of the pixels that have data. 0 if none has.
    double share_of(kernels::Label label) const {
      double own = 0;
      double all = 0;
      for (const ClassCount& count : classes) {
        all += count.pixels;
        if (count.label == label) own += count.pixels;
      }
      return all > 0 ? own / all : 0;
    }
  };

  std::uint64_t first_line = 0;
  std::size_t lines = 0;
  std::size_t samples = 0;
  std::size_t block_samples = 0;
  std::vector<Block> blocks = {};
};

struct PixelBlock {
  std::uint64_t first_line = 0;
  std::size_t first_sample = 0;
  PixelPiece piece = {};
};

}  // namespace swathe::firmware
