#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "kernels/core/executor.hpp"
#include "pipeline/released/tile_data.hpp"

namespace swathe::pipeline {

/// Brings one tile's products back to the host.
class ProductBuffers {
 public:
  static std::size_t bytes(const TileLayout& layout);

  /// `memory` is pinned host memory, enough for the layout of each tile that is fetched.
  explicit ProductBuffers(kernels::Buffer<std::byte> memory) : memory_(std::move(memory)) {}

  /// Queues the copies.
  void fetch(kernels::Executor& exec, const TileData& tile, const ProductOptions& options);

  /// Once the copies have run.
  TileProducts products() const;

 private:
  kernels::Buffer<std::byte> memory_;
  TileProducts products_;
  kernels::MatrixView<const std::uint8_t> mask_;
  DriftSample drift_;
};

}  // namespace swathe::pipeline
