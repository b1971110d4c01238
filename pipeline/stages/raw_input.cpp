#include "pipeline/stages/raw_input.hpp"

namespace swathe::pipeline {

RawInput::RawInput(Planner& plan)
    : conditioning_(plan.lookup<kernels::Conditioning>(channels::kConditioning)),
      faults_(
          plan.read_if_present<std::uint8_t>(channels::kBandFaults, Shape::lines(plan.bands()))),
      bins_(conditioning_.bins(plan.bands())),
      scratch_bytes_(prepare_scratch_bytes(plan.exec(), conditioning_, plan.bands())) {}

std::size_t RawInput::buffer_bytes(const Planner& plan, std::size_t other_bytes) const {
  return kernels::workspace_bytes<SpectraWorkspace>(plan.lines(), plan.samples(), bins_) +
         std::max(scratch_bytes_, other_bytes);
}

kernels::Conditioning RawInput::conditioning(TileView tile) const {
  kernels::Conditioning conditioning = conditioning_;
  conditioning.band_faults = tile[faults_];
  return conditioning;
}

SpectraWorkspace::SpectraWorkspace(kernels::BumpAllocator& allocator, std::size_t lines,
                                   std::size_t samples, std::size_t bins)
    : spectra_(allocator.take<float>(std::min(lines, lines_of(samples)) * samples, bins)),
      mask_(allocator.take<std::uint8_t>(spectra_.rows).flat()) {}

SpectraWorkspace::Lines SpectraWorkspace::read(kernels::Executor& exec,
                                               const kernels::RawLines& raw,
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
