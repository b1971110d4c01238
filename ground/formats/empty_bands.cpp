#include "ground/formats/empty_bands.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "hal/formats/cube_reader.hpp"
#include "hal/formats/samples.hpp"
#include "kernels/core/require.hpp"
#include "kernels/core/views.hpp"

namespace swathe::ground {

hal::CubeFile with_empty_bands(hal::CubeFile cube) {
  const hal::LineFormat& format = cube.header.format;
  // An ignore value of 0 counts only where it fills every band.
  const std::optional<double> no_data =
      cube.header.no_data == 0.0 ? std::nullopt : cube.header.no_data;
  const bool is_float =
      format.type == hal::SampleType::float32 || format.type == hal::SampleType::float64;
  if (format.bands == 1 || (!no_data && !is_float)) return cube;

  std::vector<std::size_t> empty(format.bands);
  std::iota(empty.begin(), empty.end(), 0);
  hal::CubeReader reader(cube);
  std::vector<std::byte> bytes(format.line_bytes());
  std::vector<float> values(format.values());
  for (std::size_t line = 0; line < cube.header.lines && !empty.empty(); ++line) {
    reader.read_line(line, bytes);
    hal::decode_line(format, bytes, no_data, values);
    std::erase_if(empty, [&](std::size_t band) {
      for (std::size_t i = band; i < values.size(); i += format.bands) {
        if (kernels::is_usable(values[i])) return true;
      }
      return false;
    });
  }
  if (empty.empty() || empty.size() == format.bands) return cube;

  cube.header.good_bands.resize(format.bands, true);
  for (const std::size_t band : empty) cube.header.good_bands[band] = false;
  cube.empty_bands = std::move(empty);
  return cube;
}

std::string empty_bands_warning(const hal::CubeFile& cube) {
  const std::vector<std::size_t>& bands = cube.empty_bands;
  std::string ranges;
  for (std::size_t first = 0, last = 0; first < bands.size(); first = ++last) {
    while (last + 1 < bands.size() && bands[last + 1] == bands[last] + 1) ++last;
    ranges += kernels::join_text(first > 0 ? ", " : "", bands[first] + 1);
    if (last > first) ranges += kernels::join_text("-", bands[last] + 1);
  }
  return kernels::join_text(cube.header_path.string(), bands.size() == 1 ? ": band " : ": bands ",
                            ranges, bands.size() == 1 ? " has" : " have",
                            " no data in any pixel, and will not be used");
}

}  // namespace swathe::ground
