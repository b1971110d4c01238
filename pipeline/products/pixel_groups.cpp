#include "pipeline/products/pixel_groups.hpp"

#include <algorithm>

#include "hal/formats/samples.hpp"

namespace swathe::pipeline {

std::size_t take_group(std::size_t seed, kernels::MatrixView<std::uint8_t> ungrouped) {
  std::vector<std::size_t> members{seed};
  ungrouped.data[seed] = 0;
  for (std::size_t next = 0; next < members.size(); ++next) {
    const std::size_t line = members[next] / ungrouped.cols;
    const std::size_t sample = members[next] % ungrouped.cols;
    for (std::size_t around = 0; around < 9; ++around) {
      // One before the first wraps around, to beyond the last.
      const std::size_t l = line + around / 3 - 1;
      const std::size_t s = sample + around % 3 - 1;
      if (l >= ungrouped.rows || s >= ungrouped.cols || ungrouped(l, s) == 0) continue;
      ungrouped(l, s) = 0;
      members.push_back(l * ungrouped.cols + s);
    }
  }
  return members.size();
}

std::vector<float> raw_spectrum(const Tile& tile, std::size_t line, std::size_t sample) {
  const hal::LineFormat& format = tile.format.line;
  std::vector<float> values(format.values());
  hal::decode_line(format, tile.bytes.subspan(line * format.line_bytes(), format.line_bytes()), {},
                   values);
  const auto spectrum = std::span(values).subspan(sample * format.bands, format.bands);
  // A band that was repaired may hold anything.
  std::ranges::replace_if(spectrum, [](float value) { return !kernels::is_usable(value); }, 0.0F);
  return {spectrum.begin(), spectrum.end()};
}

}  // namespace swathe::pipeline
