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
  MatrixView<float> strips;  // A row for each thread.

  Workspace(BumpAllocator& allocator, const Conditioning& conditioning, std::size_t bands,
            std::size_t threads)
      : strips(allocator.take<float>(threads, strip_rows(conditioning, bands) * kStrip)) {}
};

/// With nothing to condition, one pass unpacks, masks and centres.
template <class Stored>
void unpack_centred(const RawReader<Stored> reader, Strip strip, const float* mean,
                    std::uint8_t* mask) {
  std::array<std::uint32_t, kStrip> faults{};
  for (std::size_t band = 0; band < reader.bands; ++band) {
    float* centred = strip.band(band);
    const float centre = mean[band];
    // Called with a literal step as well, so that the compiler vectorises the contiguous case.
    const auto convert = [&](std::size_t step) {
      const std::size_t first = strip.first_sample * step + band * reader.band_step;
      for (int i = 0; i < strip.count; ++i) {
        const float value = reader.value(strip.line, first + i * step);
        faults[i] += reader.faults(value);
        centred[i] = value - centre;
      }
    };
    if (reader.sample_step == 1) {
      convert(1);
    } else {
      convert(reader.sample_step);
    }
  }
  for (int i = 0; i < strip.count; ++i) mask[i] = reader.has_data(strip.line, faults[i]) ? 1 : 0;
}

Strip condition(const RawLines& raw, const Conditioning& conditioning, Strip strip,
                std::uint8_t* mask) {
  Conditioner<kStrip> conditioner(conditioning, strip, raw.bands);
  with_type(raw.type, [&]<class Stored>(Stored) { conditioner.load(RawReader<Stored>(raw)); });
  strip = conditioner.finish();
  for (int i = 0; i < strip.count; ++i) mask[i] = conditioner.has_data(i) ? 1 : 0;
  return strip;
}

Strip centred_strip(const RawLines& raw, const Preparation& job, Strip strip, std::uint8_t* mask) {
  if (job.conditioning.does_nothing() && raw.line_gains == nullptr) {
    with_type(raw.type, [&]<class Stored>(Stored) {
      unpack_centred(RawReader<Stored>(raw), strip, job.mean, mask);
    });
    return strip;
  }
  strip = condition(raw, job.conditioning, strip, mask);
  for (std::size_t band = 0; band < job.weights.rows; ++band) {
    const float centre = job.mean[band];
    for (int i = 0; i < strip.count; ++i) strip.band(band)[i] -= centre;
  }
  return strip;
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

void project_strip(Strip strip, MatrixView<const float> weights, const std::uint8_t* mask,
                   MatrixView<float> out) {
  for (std::size_t band = 0; band < weights.rows; ++band) {
    std::fill(strip.band(band) + out.rows, strip.band(band) + round_up(out.rows, kPanel), 0.0F);
  }
  for (std::size_t i = 0; i < out.rows; i += kPanel) {
    for (std::size_t c = 0; c < out.cols; c += kComponentsAtOnce) {
      project_panel(strip.values + i, weights, c, mask + i,
                    out.slice(i, std::min(kPanel, out.rows - i)));
    }
  }
}

void copy_spectra(Strip strip, const std::uint8_t* mask, MatrixView<float> out) {
  for (std::size_t i = 0; i < out.rows; ++i) {
    for (std::size_t band = 0; band < out.cols; ++band)
      out(i, band) = mask[i] != 0 ? limited(strip.band(band)[i]) : 0;
  }
}

}  // namespace

std::size_t prepare_scratch_bytes(OnCpu, const Executor& exec, const Conditioning& conditioning,
                                  std::size_t bands) {
  return workspace_bytes<Workspace>(conditioning, bands, exec.threads());
}

void prepare(OnCpu, Executor& exec, const RawLines& raw, const Preparation& job) {
  const Borrowed<Workspace> work(exec.scratch(), job.conditioning, raw.bands, exec.threads());
  const std::size_t strips_per_line = divide_up(raw.samples, kStrip);
  parallel_for(exec, raw.lines * strips_per_line, [&](std::size_t item, std::size_t thread) {
    const std::size_t first = item % strips_per_line * kStrip;
    const std::size_t count = std::min(kStrip, raw.samples - first);
    const Strip strip{item / strips_per_line, first, static_cast<int>(count),
                      work->strips.row(thread), kStrip};
    const std::size_t pixel = strip.line * raw.samples + first;
    std::uint8_t* mask = job.mask + pixel;
    if (job.weights.rows == 0) {
      copy_spectra(condition(raw, job.conditioning, strip, mask), mask,
                   job.out.slice(pixel, count));
    } else {
      project_strip(centred_strip(raw, job, strip, mask), job.weights, mask,
                    job.out.slice(pixel, count));
    }
  });
}

}  // namespace swathe::kernels
