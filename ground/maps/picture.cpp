#include "ground/maps/picture.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "ground/maps/labels.hpp"
#include "ground/maps/legend.hpp"
#include "ground/maps/png_writer.hpp"
#include "hal/formats/cube_reader.hpp"
#include "kernels/core/portable.hpp"
#include "kernels/core/views.hpp"

namespace swathe::ground {
namespace {

using kernels::divide_up;

constexpr std::size_t kSurveyPixelsASide = 1024;

/// Calls `visit(values)` for every `line_step`th line's every `sample_step`th pixel.
template <class Visit>
void visit_pixels(hal::CubeReader& reader, std::size_t line_step, std::size_t sample_step,
                  const Visit& visit) {
  const hal::LineFormat& format = reader.header().format;
  std::vector<float> values(format.samples * format.bands);
  for (std::size_t line = 0; line < reader.header().lines; line += line_step) {
    reader.read_pixels(line, values);
    for (std::size_t sample = 0; sample < format.samples; sample += sample_step) {
      visit(&values[sample * format.bands]);
    }
  }
}

template <class Color>
void draw(hal::CubeReader& reader, const std::filesystem::path& picture, const Color& color_of) {
  const std::size_t lines = reader.header().lines;
  const std::size_t samples = reader.header().format.samples;
  const std::size_t step = divide_up(std::max(lines, samples), kMostPicturePixelsASide);
  const std::size_t width = divide_up(samples, step);
  PngWriter writer(picture, divide_up(lines, step), width);
  std::vector<Rgb> row;
  visit_pixels(reader, step, step, [&](const float* values) {
    row.push_back(color_of(values));
    if (row.size() < width) return;
    writer.write_row(row);
    row.clear();
  });
  writer.commit();
}

std::vector<Scale> survey(hal::CubeReader& reader, const std::array<std::size_t, 3>& bands,
                          Stretch stretch) {
  const hal::CubeHeader& header = reader.header();
  std::vector<std::vector<float>> seen(bands.size());
  visit_pixels(reader, divide_up(header.lines, kSurveyPixelsASide),
               divide_up(header.format.samples, kSurveyPixelsASide), [&](const float* values) {
                 for (std::size_t channel = 0; channel < seen.size(); ++channel)
                   seen[channel].push_back(values[bands[channel]]);
               });
  std::vector<Scale> scales;
  for (auto& values : seen) scales.emplace_back(std::move(values), stretch);
  return scales;
}

}  // namespace

Scale::Scale(std::vector<float> values, Stretch stretch) {
  std::erase_if(values, [](float value) { return !std::isfinite(value); });
  if (values.empty()) return;
  std::ranges::sort(values);
  const auto count = [&](double share) {
    return static_cast<std::size_t>(share * static_cast<double>(values.size() - 1));
  };
  dark_ = values[count(stretch.dark_share)];
  bright_ = values[values.size() - 1 - count(stretch.bright_share)];
}

std::uint8_t Scale::level(double value) const {
  if (!std::isfinite(value)) return 0;
  if (bright_ == dark_) return value > dark_ ? 255 : 128;
  return static_cast<std::uint8_t>(255 * std::clamp((value - dark_) / (bright_ - dark_), 0.0, 1.0));
}

void draw_labels(const std::filesystem::path& map, const std::filesystem::path& picture) {
  hal::CubeReader reader(map, {}, kMapChunkBytes);
  const Legend legend = stated_legend(reader.header());
  const bool has_unknown = reader.header().format.type == hal::SampleType::uint16;
  draw(reader, picture, [&](const float* value) {
    if (!(*value >= 1 && *value <= 0x1p32F)) return kNoDataColor;
    const auto label = static_cast<std::size_t>(*value);
    if (has_unknown && label == kernels::kUnknown) return kUnknownColor;
    return label <= legend.size() && legend[label - 1].rgb ? *legend[label - 1].rgb
                                                           : label_color(label);
  });
}

firmware::RasterInfo::Rgb ramp_color(const std::vector<firmware::RasterInfo::RampStop>& ramp,
                                     double value) {
  const auto high = std::ranges::lower_bound(ramp.begin() + 1, ramp.end() - 1, value, {},
                                             &firmware::RasterInfo::RampStop::value);
  const auto low = high - 1;
  const auto share =
      static_cast<float>(std::clamp((value - low->value) / (high->value - low->value), 0.0, 1.0));
  const auto mix = [&](std::size_t channel) {
    return static_cast<std::uint8_t>(
        std::lround(std::lerp(float(low->rgb[channel]), float(high->rgb[channel]), share)));
  };
  return Rgb{mix(0), mix(1), mix(2)};
}

void draw_ramp(const std::filesystem::path& map, const std::filesystem::path& picture,
               const std::vector<firmware::RasterInfo::RampStop>& ramp) {
  hal::CubeReader reader(map, {}, kMapChunkBytes);
  draw(reader, picture, [&](const float* value) {
    return std::isnan(*value) ? kNoDataColor : ramp_color(ramp, *value);
  });
}

void draw_colors(const std::filesystem::path& cube, const std::filesystem::path& picture,
                 const std::array<std::size_t, 3>& bands, Stretch stretch) {
  hal::CubeReader reader(cube);
  const std::vector<Scale> scales = survey(reader, bands, stretch);
  draw(reader, picture, [&](const float* values) {
    Rgb color{};
    for (std::size_t channel = 0; channel < color.size(); ++channel)
      color[channel] = scales[channel].level(values[bands[channel]]);
    return color;
  });
}

void draw_bands(const std::filesystem::path& cube, const std::filesystem::path& picture,
                Stretch stretch) {
  const std::size_t last = hal::inspect_cube(cube).header.format.bands - 1;
  draw_colors(cube, picture, {0, std::min<std::size_t>(1, last), std::min<std::size_t>(2, last)},
              stretch);
}

}  // namespace swathe::ground
