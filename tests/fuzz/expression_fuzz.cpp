#include <stdexcept>

#include "pipeline/spectra/indices.hpp"
#include "tests/fuzz/target.hpp"

namespace swathe::fuzz {

/// An index, which is then worked out for one pixel.
void parse(std::string_view input) {
  pipeline::IndexSet set(
      pipeline::band_table({.format = {1, 4}, .wavelengths_nm = {560, 670, 800, 860}}));
  set.add(pipeline::spectral_index(input));
  kernels::Executor exec({.backend = kernels::Backend::cpu, .threads = 1});
  const kernels::Matrix<float> bands(1, set.bins().size(), 0.5F);
  const std::uint8_t mask = 1;
  float result = 0;
  try {
    run_band_program(exec, set.programs().front(), bands, {&mask, 1}, {&result, 1});
  } catch (const std::invalid_argument& refusal) {
    throw std::logic_error(refusal.what());  // What compiles must run.
  }
}

std::vector<std::string> seeds() {
  return {"NDVI", "(R800 - R670) / (R800 + R670)", "depth(560, R670, 800.5)",
          "-sqrt(abs(r860)) ** 2e-1 + max(log[R560], exp(min(1, .5)))"};
}

}  // namespace swathe::fuzz
