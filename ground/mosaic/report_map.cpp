#include "ground/mosaic/report_map.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "ground/maps/picture.hpp"
#include "ground/mosaic/html.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

using html::element;
using kernels::join_text;

/// Apart from unknown's white, and light enough to print.
constexpr Rgb kUnmappedColor{226, 229, 233};

// In the figure's own units, which are about pixels of a screen.
constexpr double kFigureWidth = 760;
constexpr double kTallestMap = 720;
constexpr double kFooterHeight = 64;

/// Where the grid lies in the figure.
struct MapFrame {
  explicit MapFrame(const Grid& whole)
      : grid(whole),
        per_cell(std::min(kFigureWidth / double(grid.columns), kTallestMap / double(grid.rows))),
        width(per_cell * double(grid.columns)),
        height(per_cell * double(grid.rows)) {}

  MapPoint place(MapPoint on_map) const {
    const MapPoint cell = grid.in_cells(on_map);
    return {cell.x * per_cell, cell.y * per_cell};
  }

  Grid grid;
  double per_cell;
  double width;
  double height;
};

std::string pair_of(MapPoint point) {
  return fixed(point.x, 1) + " " + fixed(point.y, 1);
}

std::string outline_of(const BoundaryPolygon& polygon, const MapFrame& frame) {
  std::string path;
  for (const std::vector<MapPoint>& ring : polygon.rings) {
    std::string last;
    for (const MapPoint& corner : ring) {
      const std::string point = pair_of(frame.place(corner));
      if (point != last) path.append(last.empty() ? "M" : "L").append(point);
      last = point;
    }
    path += "Z";
  }
  return element("path class='boundary' d='" + path + "'",
                 element("title", html::escaped(polygon.name)));
}

std::string boundary_of(const MosaicResult& result, const MapFrame& frame) {
  constexpr double kLeastNamedWidth = 40;
  const Grid& grid = result.grid;
  const Extent shown{grid.on_map(0, double(grid.rows)), grid.on_map(double(grid.columns), 0)};
  std::string outlines;
  std::string names;
  for (const BoundaryPolygon& polygon : result.polygons) {
    const Extent part = polygon.extent().overlap(shown);
    if (part.is_empty()) continue;
    outlines += outline_of(polygon, frame);
    if (frame.place(part.most).x - frame.place(part.least).x < kLeastNamedWidth) continue;
    names += element(
        "text class='name' transform='translate(" + pair_of(frame.place(part.middle())) + ")'",
        html::escaped(polygon.name));
  }
  return outlines + names;
}

/// Its length is 1, 2 or 5 times a power of ten.
std::string scale_bar(double metres_per_unit) {
  const double most_m = kFigureWidth / 3 * metres_per_unit;
  const double power = std::pow(10, std::floor(std::log10(most_m)));
  const double length_m = power * (most_m >= 5 * power ? 5 : most_m >= 2 * power ? 2 : 1);
  const double length = length_m / metres_per_unit;
  const std::string label =
      length_m >= 1000 ? fixed(length_m / 1000, 0) + " km" : hal::format_number(length_m) + " m";
  return element("rect id='scale' class='bar' y='30' height='7' width='" + fixed(length, 2) + "'") +
         element("rect y='30' height='7' width='" + fixed(length / 2, 2) + "'") +
         element("text y='22'", "0") +
         element("text id='length' y='22' text-anchor='end' x='" + fixed(length, 2) + "'", label);
}

std::string north_arrow(double north_deg) {
  return element(join_text("g id='north' transform='translate(", fixed(kFigureWidth - 32, 0),
                           " 34) rotate(", fixed(north_deg, 2), ")'"),
                 element("path d='M0 -10L8 24L0 17L-8 24Z'") +
                     element("text y='-14' text-anchor='middle'", "N"));
}

}  // namespace

MapColors::MapColors(const MosaicResult& result) : legend_(result.legend.value_or(Legend{})) {
  constexpr std::array<Rgb, 5> kDarkToLight{
      {{60, 20, 100}, {55, 90, 145}, {35, 150, 140}, {110, 200, 90}, {250, 230, 70}}};
  if (result.legend) return;
  const ValueStatistics values = result.whole.statistics().value();
  // A few outliers must not take most of the colours.
  const bool is_spread = values.p5 < values.p95;
  const double low = is_spread ? values.p5 : values.least;
  const double high = is_spread ? values.p95 : values.most;
  const double step = (high > low ? high - low : std::abs(low) + 1) / (kDarkToLight.size() - 1);
  for (const Rgb& rgb : kDarkToLight) ramp_.push_back({low + step * double(ramp_.size()), rgb});
}

Rgb MapColors::operator()(float value) const {
  if (std::isnan(value)) return kUnmappedColor;
  if (!ramp_.empty()) return ramp_color(ramp_, value);
  const auto label = static_cast<std::size_t>(value);
  return label >= 1 && label <= legend_.size() ? legend_[label - 1].rgb.value() : kUnknownColor;
}

std::string map_figure(const MosaicResult& result, std::string_view png_base64) {
  const MapFrame frame(result.grid);
  const std::string size =
      join_text("width='", fixed(frame.width, 2), "' height='", fixed(frame.height, 2), "'");
  const std::string map = element(
      join_text("svg id='map' x='", fixed((kFigureWidth - frame.width) / 2, 2), "' ", size),
      element(join_text("image ", size, " preserveAspectRatio='none' href='data:image/png;base64,",
                        png_base64, "'")) +
          boundary_of(result, frame));
  const std::string footer =
      element("g transform='translate(1 " + fixed(frame.height, 2) + ")'",
              scale_bar(result.cell_m / frame.per_cell) + north_arrow(result.north_deg));
  return element(
      join_text("svg class='map' role='img' aria-label='The map' viewBox='0 0 ",
                fixed(kFigureWidth, 0), " ", fixed(frame.height + kFooterHeight, 2), "'"),
      map + footer);
}

}  // namespace swathe::ground
