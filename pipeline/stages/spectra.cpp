#include "pipeline/stages/spectra.hpp"

namespace swathe::pipeline {

std::size_t SpectraBuffer::scratch_bytes(const TileLayout& layout, std::size_t other_bytes) {
  return kernels::workspace_bytes<SpectraBuffer>(layout.lines, layout.samples, layout.bins) +
         std::max(layout.prepare_scratch_bytes, other_bytes);
}

SpectraBuffer::SpectraBuffer(kernels::BumpAllocator& allocator, std::size_t lines,
                             std::size_t samples, std::size_t bins)
    : spectra_(allocator.take<float>(std::min(lines, lines_of(samples)) * samples, bins)),
      mask_(allocator.take<std::uint8_t>(spectra_.rows).flat()) {}

SpectraBuffer::Lines SpectraBuffer::read(kernels::Executor& exec, const kernels::RawLines& raw,
                                         const kernels::Conditioning& conditioning,
                                         std::size_t first, std::size_t count,
                                         std::size_t step) const {
  const std::size_t together = step == 1 ? count : 1;
  for (std::size_t done = 0; done < count; done += together) {
    const std::size_t line = first + done * step;
    kernels::Conditioning of_lines = conditioning;
    if (conditioning.band_faults.rows > 0)
      of_lines.band_faults = conditioning.band_faults.slice(line, together);
    prepare_spectra(exec, some_lines(raw, line, together), of_lines,
                    spectra_.slice(done * raw.samples, together * raw.samples),
                    mask_.subspan(done * raw.samples, together * raw.samples));
  }
  return {spectra_.slice(0, count * raw.samples), mask_.first(count * raw.samples)};
}

}  // namespace swathe::pipeline
