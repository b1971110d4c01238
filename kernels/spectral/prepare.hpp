#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/core/executor.hpp"
#include "kernels/spectral/conditioning.hpp"
#include "kernels/spectral/projection.hpp"

namespace swathe::kernels {

/// For either primitive. Only the sizes of the conditioning's views are read.
std::size_t prepare_scratch_bytes(const Executor& exec, const Conditioning& conditioning,
                                  std::size_t bands);

/// Primitive: unpacks, conditions, masks and projects in one pass, so that a tile's spectra never
/// lie in memory as floats. The outputs have a row for each pixel; one without data gets zeros.
void prepare(Executor& exec, const RawLines& raw, const Conditioning& conditioning,
             ProjectionView projection, MatrixView<float> components, std::span<std::uint8_t> mask);

/// Primitive: the spectra and the mask that `prepare` would project.
void prepare_spectra(Executor& exec, const RawLines& raw, const Conditioning& conditioning,
                     MatrixView<float> spectra, std::span<std::uint8_t> mask);

}  // namespace swathe::kernels
