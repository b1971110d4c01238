#include <algorithm>
#include <array>

#include "kernels/core/parallel.hpp"
#include "kernels/core/simd.hpp"
#include "kernels/spectral/prepare_backends.hpp"

namespace swathe::kernels {
namespace {

using simd::Floats;
using simd::kLanes;

constexpr std::size_t kVectors = 3;
constexpr std::size_t kComponentsAtOnce = 4;
constexpr std::size_t kPanel = kVectors * kLanes;
/// Pixels unpacked at a time: long enough runs of the raw bytes, and still within the L2 cache.
constexpr std::size_t kStrip = 192;
static_assert(kStrip % kPanel == 0);

struct Workspace {
  MatrixView<float> strips;  // For each thread, bands by kStrip centred values.

  Workspace(Carver& carver, std::size_t bands, std::size_t threads)
      : strips(carver.take<float>(threads, bands * kStrip)) {}
};

template <class Stored>
void unpack_strip(const RawReader<Stored> reader, std::size_t line, std::size_t first,
                  std::size_t count, const float* mean, float* strip, std::uint8_t* mask) {
  std::array<std::uint32_t, kStrip> faults{};
  for (std::size_t band = 0; band < reader.bands; ++band) {
    const Stored* stored = reader.pixel(line, first) + band * reader.band_step;
    float* centred = strip + band * kStrip;
    const float centre = mean[band];
    // Called with a literal step as well, so that the compiler vectorises the contiguous case.
    const auto convert = [&](std::size_t step) {
      for (std::size_t i = 0; i < count; ++i) {
        const auto value = static_cast<float>(stored[i * step]);
        faults[i] += reader.faults(value);
        centred[i] = value - centre;
      }
    };
    if (reader.sample_step == 1) {
      convert(1);
    } else {
      convert(reader.sample_step);
    }
    std::fill(centred + count, centred + round_up(count, kPanel), 0.0F);
  }
  for (std::size_t i = 0; i < count; ++i) mask[i] = reader.has_data(line, faults[i]) ? 1 : 0;
}

/// Writes a few components, from `first`, of a panel of pixels.
void project_panel(const float* panel, MatrixView<const float> weights, std::size_t first,
                   const std::uint8_t* mask, MatrixView<float> out) {
  std::array<std::size_t, kComponentsAtOnce> columns{};
  for (std::size_t c = 0; c < kComponentsAtOnce; ++c)
    columns[c] = std::min(first + c, out.cols - 1);
  Floats sums[kComponentsAtOnce][kVectors] = {};
  for (std::size_t band = 0; band < weights.rows; ++band) {
#pragma GCC unroll 4
    for (std::size_t c = 0; c < kComponentsAtOnce; ++c) {
      const Floats weight = simd::splat(weights(band, columns[c]));
      for (std::size_t v = 0; v < kVectors; ++v) {
        sums[c][v] = simd::fma(simd::load(panel + band * kStrip + v * kLanes), weight, sums[c][v]);
      }
    }
  }
#pragma GCC unroll 4
  for (std::size_t c = 0; c < kComponentsAtOnce; ++c) {
    std::array<float, kPanel> values{};
    for (std::size_t v = 0; v < kVectors; ++v) simd::store(&values[v * kLanes], sums[c][v]);
    for (std::size_t i = 0; i < out.rows; ++i)
      out(i, columns[c]) = mask[i] != 0 ? limited(values[i]) : 0;
  }
}

}  // namespace

std::size_t prepare_scratch_bytes(OnCpu, const Executor& exec, std::size_t bands) {
  return workspace_bytes<Workspace>(bands, exec.threads());
}

void prepare(OnCpu, Executor& exec, const RawLines& raw, ProjectionView projection,
             PrepareOutput out) {
  const Borrowed<Workspace> work(exec.scratch(), raw.bands, exec.threads());
  const std::size_t strips_per_line = divide_up(raw.samples, kStrip);
  parallel_for(exec, raw.lines * strips_per_line, [&](std::size_t item, std::size_t thread) {
    const std::size_t line = item / strips_per_line;
    const std::size_t first = item % strips_per_line * kStrip;
    const std::size_t count = std::min(kStrip, raw.samples - first);
    const std::size_t pixel = line * raw.samples + first;
    float* strip = work->strips.row(thread);
    with_reader(raw, [&](const auto& reader) {
      unpack_strip(reader, line, first, count, projection.mean.data(), strip, out.mask + pixel);
    });
    for (std::size_t i = 0; i < count; i += kPanel) {
      const MatrixView<float> rows = out.components.slice(pixel + i, std::min(kPanel, count - i));
      for (std::size_t c = 0; c < rows.cols; c += kComponentsAtOnce) {
        project_panel(strip + i, projection.weights, c, out.mask + pixel + i, rows);
      }
    }
  });
}

}  // namespace swathe::kernels
