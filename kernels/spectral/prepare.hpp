#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "kernels/core/executor.hpp"
#include "kernels/spectral/projection.hpp"

namespace swathe::kernels {

enum class RawType { uint8, int16, uint16, int32, uint32, int64, uint64, float32, float64 };

/// A sensor's lines, untouched.
///
/// A pixel has no data if its line is not valid, if any of its values is not usable, or if any is
/// the `no_data` value. Zero is also a real reading, so a `no_data` of 0 must fill every band.
struct RawLines {
  const std::byte* bytes = nullptr;
  RawType type = RawType::float32;
  std::size_t lines = 0;
  std::size_t samples = 0;
  std::size_t bands = 0;
  bool band_rows = false;                     ///< Each band's samples lie together, as in BIL.
  const std::uint8_t* valid_lines = nullptr;  ///< One a line; null if all are valid.
  std::optional<float> no_data = {};
};

std::size_t prepare_scratch_bytes(const Executor& exec, std::size_t bands);

/// Primitive: unpacks, masks and projects in one pass, so that the full spectra never reach memory
/// as floats. `components` and `mask` have a row for each pixel; one without data gets zeros.
void prepare(Executor& exec, const RawLines& raw, ProjectionView projection,
             MatrixView<float> components, std::span<std::uint8_t> mask);

/// The spectra and the mask that `prepare` would see, from and to host memory, for fitting.
void unpack(const RawLines& raw, MatrixView<float> spectra, std::span<std::uint8_t> mask);

}  // namespace swathe::kernels
