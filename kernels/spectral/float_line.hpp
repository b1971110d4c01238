#pragma once

#include "kernels/core/views.hpp"
#include "kernels/spectral/raw_lines.hpp"

namespace swathe::kernels {

/// Spectra that are floats already, as one line for `prepare`.
inline RawLines as_raw_line(MatrixView<const float> spectra) {
  return {.bytes = reinterpret_cast<const std::byte*>(spectra.data),
          .lines = 1,
          .samples = spectra.rows,
          .bands = spectra.cols};
}

}  // namespace swathe::kernels
