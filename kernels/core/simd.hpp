#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#if defined(__AVX2__) && defined(__FMA__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/// One hardware vector, with the compiler's own operators. Kernels give each lane its own pixel or
/// sample and never sum across lanes, so results do not depend on the width.
namespace swathe::kernels::simd {

#if defined(__AVX2__) && defined(__FMA__)
inline constexpr std::size_t kLanes = 8;
#else
inline constexpr std::size_t kLanes = 4;
#endif

using Floats = float __attribute__((vector_size(kLanes * sizeof(float))));
using Ints = std::int32_t __attribute__((vector_size(kLanes * sizeof(float))));

inline Floats load(const float* source) {
  Floats values;
  std::memcpy(&values, source, sizeof values);
  return values;
}

inline Ints load(const std::int32_t* source) {
  Ints values;
  std::memcpy(&values, source, sizeof values);
  return values;
}

inline void store(float* destination, Floats values) {
  std::memcpy(destination, &values, sizeof values);
}

/// Asks for a row that the processor could not foresee, so that several are on their way at once.
inline void prefetch(const float* row, std::size_t count) {
  constexpr std::size_t kLineFloats = 16;
  for (std::size_t i = 0; i < count; i += kLineFloats) __builtin_prefetch(row + i, 0, 2);
}

/// Subtracting zero changes no value, not even -0, so this compiles to a plain broadcast.
inline Floats splat(float value) {
  return value - Floats{};
}

#if defined(__AVX2__) && defined(__FMA__)

inline Floats fma(Floats a, Floats b, Floats c) {
  return _mm256_fmadd_ps(a, b, c);
}
inline Floats min(Floats a, Floats b) {
  return _mm256_min_ps(a, b);
}
inline Floats max(Floats a, Floats b) {
  return _mm256_max_ps(a, b);
}

/// One bit for each lane of a comparison's result.
inline unsigned bits(Ints mask) {
  return _mm256_movemask_ps(reinterpret_cast<Floats>(mask));
}

#elif defined(__aarch64__)

inline Floats fma(Floats a, Floats b, Floats c) {
  return vfmaq_f32(c, a, b);
}
inline Floats min(Floats a, Floats b) {
  return vminq_f32(a, b);
}
inline Floats max(Floats a, Floats b) {
  return vmaxq_f32(a, b);
}
inline unsigned bits(Ints mask) {
  return vaddvq_s32(mask & Ints{1, 2, 4, 8});
}

#else

inline Floats fma(Floats a, Floats b, Floats c) {
  for (std::size_t lane = 0; lane < kLanes; ++lane) c[lane] = std::fma(a[lane], b[lane], c[lane]);
  return c;
}
inline Floats min(Floats a, Floats b) {
  return a < b ? a : b;
}
inline Floats max(Floats a, Floats b) {
  return a > b ? a : b;
}
inline unsigned bits(Ints mask) {
  return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8);
}

#endif

}  // namespace swathe::kernels::simd
