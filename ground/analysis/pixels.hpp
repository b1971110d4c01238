#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "hal/formats/cube_reader.hpp"
#include "kernels/core/matrix.hpp"

namespace swathe::ground {

/// Whole lines of a cube, as floats. A pixel has data or not by the same rule as in flight.
struct Pixels {
  std::size_t first_line = 0;
  std::size_t lines = 0;
  std::size_t samples = 0;
  kernels::Matrix<float> values;
  std::vector<std::uint8_t> mask;  ///< 0 for a pixel without data.

  kernels::ImageView image() const { return {values.view(), lines, samples, mask}; }
  std::size_t count_with_data() const;

  /// Moves the pixels with data to the front, in order, which spoils `image()`.
  kernels::MatrixView<const float> pack();

  /// The reverse, for results: a row for every pixel, with `absent` for those without data.
  template <class T>
  std::vector<T> spread(kernels::MatrixView<const T> packed, T absent) const {
    std::vector<T> all(mask.size() * packed.cols, absent);
    for (std::size_t pixel = 0, row = 0; pixel < mask.size(); ++pixel) {
      if (mask[pixel] != 0) std::copy_n(packed.row(row++), packed.cols, &all[pixel * packed.cols]);
    }
    return all;
  }
};

/// What the whole of a cube takes as Pixels. A double, so that it cannot wrap.
double pixels_bytes(const hal::CubeHeader& header);

Pixels read_pixels(hal::CubeReader& cube, std::size_t first_line, std::size_t lines,
                   bool shows_progress);

/// Refuses a cube in which no pixel has data.
void require_data(const hal::CubeReader& cube, std::size_t pixels_with_data);

/// Reads all of a cube. Refuses one in which no pixel has data.
Pixels read_all_pixels(hal::CubeReader& cube);

/// Reads a cube of any length some lines at a time, showing progress as `task`. Returns how many
/// pixels have data, and refuses a cube in which none has.
std::size_t stream_pixels(hal::CubeReader& cube, const std::string& task,
                          const std::function<void(Pixels&)>& visit);

}  // namespace swathe::ground
