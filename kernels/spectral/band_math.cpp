#include "kernels/spectral/band_math.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/core/require.hpp"
#include "kernels/spectral/band_math_steps.hpp"

namespace swathe::kernels {
namespace {

bool is_well_formed(const BandProgram& program, std::size_t columns) {
  using Op = BandProgram::Op;
  if (program.count > BandProgram::kMostSteps) return false;
  std::size_t depth = 0;
  for (const BandProgram::Step& step : std::span(program.steps).first(program.count)) {
    const std::size_t operands = (step.op > Op::band ? 1 : 0) + (step.op >= Op::add ? 1 : 0);
    if (depth < operands || (step.op == Op::band && step.column >= columns)) return false;
    depth = depth - operands + 1;
    if (depth > BandProgram::kMostDepth) return false;
  }
  return depth == 1;
}

}  // namespace

void run_band_program(Executor& exec, const BandProgram& program, MatrixView<const float> bands,
                      std::span<const std::uint8_t> mask, std::span<float> results) {
  require(is_well_formed(program, bands.cols), "the band arithmetic is malformed");
  require(mask.size() == bands.rows && results.size() == bands.rows,
          "each pixel needs a mask, and room for its result");
  for_each(exec, bands.rows, BandMathStep{program, bands, mask.data(), results.data()});
}

}  // namespace swathe::kernels
