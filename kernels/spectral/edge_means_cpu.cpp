#include <algorithm>

#include "kernels/core/parallel.hpp"
#include "kernels/core/simd.hpp"
#include "kernels/spectral/edge_means_backends.hpp"

namespace swathe::kernels {
namespace {

/// Paths are walked side by side, so that a step need not wait for the one before. So many columns
/// lie together in memory, and still fit the cache on the way back.
unsigned paths_at_once(const Paths& paths) {
  return paths.stride == 1 ? 1 : 16;
}

void pull_values(const float* values, const float* towards, float pull, unsigned width,
                 float* out) {
  using simd::kLanes;
  unsigned i = 0;
  for (; i + kLanes <= width; i += kLanes) {
    const simd::Floats own = simd::load(values + i);
    simd::store(out + i, simd::fma(simd::splat(pull), simd::load(towards + i) - own, own));
  }
  for (; i < width; ++i) out[i] = pulled(values[i], towards[i], pull);
}

void start_from_source(const MeanPass& pass, unsigned first, unsigned end) {
  for (unsigned path = first; path < end; ++path) {
    for (unsigned place = 0; place < pass.paths.length; ++place) {
      const unsigned pixel = pass.paths.pixel(path, place);
      for (std::size_t col = 0; col < pass.out.cols; col += pass.width)
        std::copy_n(pass.source.row(pixel), pass.width, pass.out.row(pixel) + col);
    }
  }
}

void walk(const MeanPass pass, unsigned first, unsigned end) {
  const Paths& paths = pass.paths;
  const auto step = [&](unsigned place, unsigned from, float Pulls::* pull) {
    for (unsigned path = first; path < end; ++path) {
      const unsigned pixel = paths.pixel(path, place);
      float* means = pass.out.row(pixel);
      const float* towards = pass.out.row(paths.pixel(path, from));
      for (std::size_t reach = 0; reach < pass.pulls.rows; ++reach) {
        means += pass.width;
        towards += pass.width;
        pull_values(means, towards, pass.pulls(reach, pixel).*pull, pass.width, means);
      }
    }
  };
  for (unsigned place = 1; place < paths.length; ++place) step(place, place - 1, &Pulls::forward);
  for (unsigned place = paths.length - 1; place > 0; --place)
    step(place - 1, place, &Pulls::backward);
}

template <class Body>
void for_each_bundle(const Executor& exec, const Paths& paths, const Body& body) {
  const unsigned bundle = paths_at_once(paths);
  parallel_for(exec, divide_up(paths.count, bundle), [&](std::size_t item, std::size_t) {
    const unsigned first = static_cast<unsigned>(item) * bundle;
    body(first, std::min(first + bundle, paths.count));
  });
}

}  // namespace

void find_pulls(OnCpu, Executor& exec, const MeanPass& pass) {
  for_each_bundle(exec, pass.paths, [&](unsigned first, unsigned end) {
    const MeanPass own = pass;  // A copy, which the writes cannot alias.
    for (unsigned reach = 0; reach < own.pulls.rows; ++reach) {
      for (unsigned path = first; path < end; ++path) own.find_pulls(reach, path);
    }
  });
}

void run_pass(OnCpu, Executor& exec, const MeanPass& pass) {
  for_each_bundle(exec, pass.paths, [&](unsigned first, unsigned end) {
    if (pass.source.rows > 0) start_from_source(pass, first, end);
    walk(pass, first, end);
  });
}

}  // namespace swathe::kernels
