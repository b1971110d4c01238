#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/spectral/prepare.hpp"
#include "pipeline/runtime/tile_data.hpp"

namespace swathe::pipeline {

/// Gives spectra in the calibration's units, for people: not normalised, and with every bin.
inline kernels::Conditioning calibration_alone(kernels::Conditioning conditioning) {
  conditioning.unused_bins = {};
  conditioning.normalisation = kernels::Normalisation::none;
  return conditioning;
}

/// Scratch for the full spectra of a few of a tile's lines. All of them would take more memory than
/// the rest of the stages.
class SpectraBuffer {
 public:
  struct Lines {
    kernels::MatrixView<const float> spectra;
    std::span<const std::uint8_t> mask;
  };

  /// How many lines of this width it holds.
  static std::size_t lines_of(std::size_t samples) {
    constexpr std::size_t kPixels = 8192;
    return std::max<std::size_t>(kPixels / samples, 1);
  }

  /// What it takes, and what `read` borrows besides or else `other_bytes`.
  static std::size_t scratch_bytes(const TileLayout& layout, std::size_t other_bytes);

  SpectraBuffer(kernels::BumpAllocator& allocator, std::size_t lines, std::size_t samples,
                std::size_t bins);

  /// Primitive: takes `count` of the tile's lines, `step` apart.
  Lines read(kernels::Executor& exec, const kernels::RawLines& raw,
             const kernels::Conditioning& conditioning, std::size_t first, std::size_t count,
             std::size_t step = 1) const;

 private:
  kernels::MatrixView<float> spectra_;
  std::span<std::uint8_t> mask_;
};

}  // namespace swathe::pipeline
