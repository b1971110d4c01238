#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kernels/spectral/band_math.hpp"

namespace swathe::kernels {

struct BandMathStep {
  using Op = BandProgram::Op;

  BandProgram program;
  MatrixView<const float> bands;
  const std::uint8_t* mask;
  float* results;

  SWATHE_HOST_DEVICE void operator()(std::size_t pixel) const {
    results[pixel] = mask[pixel] == 0 ? NAN : evaluate(bands.row(pixel));
  }

  SWATHE_HOST_DEVICE float evaluate(const float* values) const {
    float stack[BandProgram::kMostDepth] = {};  // NOLINT(*-avoid-c-arrays): also device code.
    std::size_t depth = 0;
    for (std::size_t i = 0; i < program.count; ++i) {
      const BandProgram::Step& step = program.steps[i];
      if (step.op <= Op::band) {
        stack[depth++] = step.op == Op::band ? values[step.column] : step.value;
      } else if (step.op < Op::add) {
        stack[depth - 1] = apply(step.op, stack[depth - 1], 0);
      } else {
        --depth;
        stack[depth - 1] = apply(step.op, stack[depth - 1], stack[depth]);
      }
      if (!is_usable(stack[depth - 1])) return NAN;
    }
    return stack[0];
  }

  SWATHE_HOST_DEVICE static float apply(Op op, float a, float b) {
    switch (op) {
      case Op::negate:
        return -a;
      case Op::abs:
        return std::fabs(a);
      case Op::sqrt:
        return std::sqrt(a);
      case Op::log:
        return std::log(a);
      case Op::exp:
        return std::exp(a);
      case Op::add:
        return a + b;
      case Op::subtract:
        return a - b;
      case Op::multiply:
        return a * b;
      case Op::divide:
        return a / b;
      case Op::power:
        return std::pow(a, b);
      case Op::min:
        return std::fmin(a, b);
      default:
        return std::fmax(a, b);
    }
  }
};

}  // namespace swathe::kernels
