#include "ground/converters/arrays/selection.hpp"

#include <algorithm>

#include "ground/converters/arrays/axes.hpp"
#include "ground/converters/arrays/band_lists.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

using kernels::join_text;
using Choices = std::vector<const Array*>;

std::string names_of(const Choices& choices) {
  constexpr std::size_t kMostNames = 12;
  std::string names;
  for (std::size_t i = 0; i < std::min(choices.size(), kMostNames); ++i)
    names += join_text(i > 0 ? ", \"" : "\"", choices[i]->name, "\"");
  return names.empty() ? "none" : names + (choices.size() > kMostNames ? " and more" : "");
}

/// Keeps the arrays that pass, unless none does.
template <class Test>
void prefer_arrays(Choices& choices, const Test& passes) {
  const auto fails = [&](const Array* array) { return !passes(*array); };
  if (!std::ranges::all_of(choices, fails)) std::erase_if(choices, fails);
}

Choices images_in(const ArrayFile& file) {
  Choices images;
  for (const Array& array : file.arrays) {
    if (array.shape.size() >= 2) images.push_back(&array);
  }
  return images;
}

Choices named_image(const ArrayFile& file, std::string_view name) {
  if (name.starts_with('/')) name.remove_prefix(1);
  const std::string ending = join_text("/", name);
  Choices choices = images_in(file);
  std::erase_if(choices,
                [&](const Array* array) { return !("/" + array->name).ends_with(ending); });
  prefer_arrays(choices, [&](const Array& array) { return array.name == name; });
  if (choices.empty()) {
    hal::refuse_file(
        file.path, join_text("has no real array of 2 or 3 dimensions named ", hal::in_quotes(name),
                             ", but has ", names_of(images_in(file))));
  }
  return choices;
}

Choices likeliest_images(const ArrayFile& file, bool wants_map) {
  Choices choices = images_in(file);
  if (choices.empty()) hal::refuse_file(file.path, "has no real array of 2 or 3 dimensions");
  prefer_arrays(choices, [](const Array& a) { return a.shape.size() > 2 || a.long_axes() == 2; });
  prefer_arrays(choices, [](const Array& a) {
    return !is_one_of(a.short_name(), "lat lon latitude longitude") &&
           !a.short_name().ends_with("_bnds");
  });
  prefer_arrays(choices, [&](const Array& a) { return (a.shape.size() == 2) == wants_map; });
  prefer_arrays(choices, [&](const Array& a) { return a.long_axes() == (wants_map ? 2U : 3U); });
  prefer_arrays(choices, [&](const Array& a) {
    return wants_map || !contains_one_of(a.short_name(), "uncert error _err quality flag mask");
  });
  // A struct beside a MATLAB file's own arrays usually holds settings or results.
  prefer_arrays(choices, [](const Array& a) {
    return !a.column_major || a.name.find('/') == std::string::npos;
  });
  return choices;
}

/// GDAL writes each band of a NetCDF file as a variable: Band1, Band2 and so on.
Choices numbered_bands(const Choices& choices) {
  Choices bands;
  while (bands.size() < choices.size()) {
    const std::string name = join_text("Band", bands.size() + 1);
    const auto band = std::ranges::find(choices, name, &Array::name);
    if (band == choices.end() || (*band)->shape.size() != 2) return {};
    bands.push_back(*band);
  }
  return bands;
}

}  // namespace

ArrayRequest array_request_of(std::span<const std::string> arguments) {
  kernels::require(arguments.size() == 5, "this program is for swathe to run");
  return {arguments[0], arguments[1], arguments[2], arguments[3], arguments[4] == "map"};
}

ArrayCube select_cube(ArrayFile file, const ArrayRequest& request) {
  if (request.axes.empty()) unfold_pixel_matrices(file);
  const Choices choices = request.variable.empty() ? likeliest_images(file, request.wants_map)
                                                   : named_image(file, request.variable);
  const Choices chosen = choices.size() == 1 ? choices : numbered_bands(choices);
  if (chosen.empty()) {
    hal::refuse_file(file.path,
                     join_text("has the arrays ", names_of(choices), "; name one, as in ",
                               file.path.filename().string(), ":", choices[0]->name));
  }
  if (!request.wants_map && request.axes.empty() && chosen.size() == 1 &&
      chosen[0]->shape.size() == 2) {
    require_image(file, *chosen[0]);
  }
  std::vector<CubePart> parts;
  for (const Array* array : chosen) parts.push_back({*array, axes_of(file, *array, request.axes)});
  ArrayCube cube = cube_of(file.path, std::move(parts));
  describe_bands(file, cube);
  return cube;
}

}  // namespace swathe::ground
