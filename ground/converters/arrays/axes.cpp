#include "ground/converters/arrays/axes.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iostream>
#include <memory>
#include <numeric>

#include "ground/converters/arrays/band_lists.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

using kernels::join_text;
using AxisList = std::vector<std::size_t>;

constexpr double kMostUnfoldedBytes = 0x1p31;

enum class Role : std::uint8_t { line, sample, band, unknown };

Role role_named(std::string_view axis_name) {
  const std::string name = hal::lower_case(axis_name);
  if (contains_one_of(name, "band wave spectr chan lambda") || is_one_of(name, "wl wvl"))
    return Role::band;
  if (contains_one_of(name, "sample col cross east lon pixel") && !contains_one_of(name, "along")) {
    return Role::sample;
  }
  if (contains_one_of(name, "line row down along north lat scan")) return Role::line;
  if (is_one_of(name, "x nx xdim width")) return Role::sample;
  return is_one_of(name, "y ny ydim height") ? Role::line : Role::unknown;
}

Role role_of(const Array& array, std::size_t axis) {
  return array.axis_names.empty() ? Role::unknown : role_named(array.axis_names[axis]);
}

std::string described(const Array& array) {
  std::string text = hal::in_quotes(array.name);
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis)
    text += join_text(axis == 0 ? " is " : " x ", array.shape[axis]);
  return text;
}

std::string advice_to_state(const ArrayFile& file, const Array& array, std::string_view order) {
  return join_text("state the order of its axes, as in ", file.path.filename().string(), ":",
                   array.name, ":", order);
}

/// Beyond three, axes of length 1 are passed over, such as a single time.
AxisList image_axes(const ArrayFile& file, const Array& array) {
  AxisList axes(array.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  while (axes.size() > 3) {
    const auto single = std::ranges::find(axes, 1U, [&](std::size_t a) { return array.shape[a]; });
    if (single == axes.end()) break;
    axes.erase(single);
  }
  if (axes.size() < 2 || axes.size() > 3) {
    hal::refuse_file(file.path,
                     described(array) + ", but an image has lines, samples and perhaps bands");
  }
  return axes;
}

Axes stated_axes(const ArrayFile& file, const Array& array, const AxisList& axes,
                 const std::string& stated) {
  std::map<Role, std::size_t> by_role;
  const auto words = hal::split(stated, ",");
  for (std::size_t i = 0; i < std::min(words.size(), axes.size()); ++i)
    by_role[role_named(words[i])] = axes[i];
  if (words.size() != axes.size() || by_role.size() != axes.size() ||
      by_role.contains(Role::unknown) || !by_role.contains(Role::line) ||
      !by_role.contains(Role::sample)) {
    hal::refuse_file(
        file.path,
        join_text(described(array), ", so ", hal::in_quotes(stated), " must be ",
                  axes.size() == 3 ? "lines,samples,bands" : "lines,samples", " in some order"));
  }
  Axes result{by_role[Role::line], by_role[Role::sample]};
  if (axes.size() == 3) result.band = by_role[Role::band];
  return result;
}

std::optional<double> scalar_named(const ArrayFile& file, std::string_view names) {
  for (const Array& array : file.arrays) {
    if (array.size() == 1 && is_one_of(array.short_name(), names)) return array.numbers()[0];
  }
  return std::nullopt;
}

template <class Test>
AxisList those(AxisList axes, const Test& passes) {
  std::erase_if(axes, std::not_fn(passes));
  return axes;
}

std::optional<std::size_t> band_axis_by_name(const ArrayFile& file, const Array& array,
                                             const AxisList& axes) {
  if (array.axis_names.empty()) return std::nullopt;
  const auto with = [&](Role role) {
    return those(axes, [&](std::size_t axis) { return role_of(array, axis) == role; });
  };
  if (with(Role::band).size() == 1) return with(Role::band)[0];
  for (const BandList& list : wavelength_lists(file, array)) {
    for (const std::size_t axis : axes) {
      if (array.axis_names[axis] == list.axis_name) return axis;
    }
  }
  if (with(Role::unknown).size() == 1) return with(Role::unknown)[0];
  return std::nullopt;
}

/// The axes that are as long as the file's wavelengths or its count of bands.
AxisList axes_as_long_as_bands(const ArrayFile& file, const Array& array, const AxisList& axes) {
  std::vector<double> counts;
  for (const BandList& list : wavelength_lists(file, array))
    counts.push_back(static_cast<double>(list.values.size()));
  if (const auto count = scalar_named(file, "nband nbands n_bands bands")) counts.push_back(*count);
  return those(axes, [&](std::size_t axis) {
    return std::ranges::count(counts, static_cast<double>(array.shape[axis])) > 0;
  });
}

/// The axes without which the array has the shape of the file's label map.
AxisList axes_beyond_labels(const ArrayFile& file, const Array& array, const AxisList& axes) {
  return those(axes, [&](std::size_t band) {
    std::vector<std::size_t> image;
    for (const std::size_t axis : axes) {
      if (axis != band) image.push_back(array.shape[axis]);
    }
    return std::ranges::any_of(file.arrays, [&](const Array& map) {
      return map.shape == image && contains_one_of(map.short_name(), "gt label truth class map");
    });
  });
}

Axes with_band_axis(const Array& array, AxisList axes, std::optional<std::size_t> band) {
  if (band) std::erase(axes, *band);
  if (role_of(array, axes[0]) == Role::sample || role_of(array, axes[1]) == Role::line)
    std::swap(axes[0], axes[1]);
  return {axes[0], axes[1], band};
}

}  // namespace

Axes axes_of(const ArrayFile& file, const Array& array, const std::string& stated) {
  const AxisList axes = image_axes(file, array);
  if (!stated.empty()) return stated_axes(file, array, axes, stated);
  if (axes.size() == 2) return with_band_axis(array, axes, {});
  if (const auto band = band_axis_by_name(file, array, axes))
    return with_band_axis(array, axes, band);

  AxisList candidates = axes_as_long_as_bands(file, array, axes);
  const AxisList by_labels = axes_beyond_labels(file, array, axes);
  const bool agree = candidates.size() == 1 && std::ranges::count(by_labels, candidates[0]) > 0;
  if (!agree && !by_labels.empty()) candidates = by_labels;
  if (candidates.empty() || candidates.back() == axes.back())
    return {axes[0], axes[1], axes[2], candidates.size() != 1};
  if (candidates.size() > 1) {
    hal::refuse_file(file.path,
                     join_text(described(array), ", and two of its axes could be the bands; ",
                               advice_to_state(file, array, "bands,lines,samples")));
  }
  const Axes result = with_band_axis(array, axes, candidates[0]);
  std::cout << described(array) << ", and by the rest of the file it is read as "
            << array.shape[result.line] << " lines, " << array.shape[result.sample]
            << " samples and " << array.shape[candidates[0]] << " bands\n";
  return result;
}

// The unmixing scenes (Jasper Ridge, Samson, Urban) come so, with their pixels column by column.
void unfold_pixel_matrices(ArrayFile& file) {
  const double lines = scalar_named(file, "nrow nrows").value_or(0);
  const double samples = scalar_named(file, "ncol ncols").value_or(0);
  if (lines < 2 || samples < 2 || lines != std::floor(lines) || samples != std::floor(samples))
    return;
  for (Array& array : file.arrays) {
    if (array.shape.size() != 2 || !array.column_major) continue;
    const auto has_pixels = [&](std::size_t axis) {
      return static_cast<double>(array.shape[axis]) == lines * samples;
    };
    if (has_pixels(0) == has_pixels(1)) continue;

    Array cube = array;
    cube.shape = {static_cast<std::size_t>(lines), static_cast<std::size_t>(samples)};
    cube.axis_names = {"lines", "samples"};
    if (const std::size_t bands = array.shape[has_pixels(0) ? 1 : 0]; bands > 1) {
      const std::ptrdiff_t place = has_pixels(0) ? 2 : 0;
      cube.shape.insert(cube.shape.begin() + place, bands);
      cube.axis_names.insert(cube.axis_names.begin() + place, "bands");
    }
    cube.read = [matrix = array, unfolded = cube, path = file.path](const Slab& slab,
                                                                    std::span<std::byte> bytes) {
      if (matrix.size() * static_cast<double>(sample_bytes(matrix.type)) > kMostUnfoldedBytes)
        hal::refuse_file(path, described(matrix) + ", which is over 2 GiB; save it as a cube");
      if (slab.first == 0) {
        std::cout << described(matrix) << ", and its pixels are taken to run column by column, "
                  << "as MATLAB's do; if they run row by row, save it as a cube\n";
      }
      const std::vector<std::byte> all = matrix.read_all();
      read_runs(unfolded, slab, bytes, [&](std::uint64_t offset, std::span<std::byte> run) {
        std::memcpy(run.data(), &all[offset], run.size());
      });
    };
    array = std::move(cube);
  }
}

void require_image(const ArrayFile& file, const Array& matrix) {
  constexpr std::size_t kMostAspect = 10;
  const auto [shorter, longer] = std::ranges::minmax(matrix.shape);
  const double pixels = scalar_named(file, "nrow nrows rows lines h height").value_or(0) *
                        scalar_named(file, "ncol ncols cols samples w width").value_or(0);
  const bool has_band_axis = role_of(matrix, 0) == Role::band || role_of(matrix, 1) == Role::band;
  const bool is_narrow = longer >= kMostAspect * shorter;
  const bool is_spectra = has_band_axis || pixels == static_cast<double>(longer) ||
                          (is_narrow && !axes_as_long_as_bands(file, matrix, {0, 1}).empty());
  if (shorter == 1) return;
  if (is_spectra) {
    hal::refuse_file(
        file.path,
        join_text(described(matrix),
                  ", with an axis of bands and one of pixels in an unknown order; save it as lines "
                  "x samples x bands. If it is one band, ",
                  advice_to_state(file, matrix, "lines,samples")));
  }
  if (is_narrow && role_of(matrix, 0) == Role::unknown) {
    std::cout << described(matrix)
              << " and is read as one band; if it is bands by pixels, save it as lines x samples x "
                 "bands\n";
  }
}

}  // namespace swathe::ground
