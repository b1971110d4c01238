#include <cmath>
#include <iostream>

#include <unistd.h>

#include "ground/converters/gdal/canvas.hpp"
#include "ground/converters/gdal/zone.hpp"
#include "ground/geo/map_values.hpp"
#include "ground/geo/projection.hpp"

namespace swathe::ground {
namespace {

std::optional<Legend> legend_of(const hal::CubeFile& map) {
  if (holds_measurements(map.header)) return std::nullopt;
  return completed(stated_legend(map.header), highest_label(LabelReader(map).count()));
}

/// The GeoTIFF of one map.
class Export {
 public:
  Export(const hal::CubeFile& map, const GeotiffJob& job, std::size_t columns, std::size_t rows)
      : values_(map),
        output_(job.output),
        canvas_(std::filesystem::absolute(output_).parent_path() /
                    (".swathe-" + std::to_string(getpid()) + ".tif"),
                columns, rows,
                holds_measurements(map.header) ? Canvas::Type::float32 : Canvas::Type::uint16) {
    canvas_.describe(legend_of(map), unit_of(map.header));
  }

  Canvas& canvas() { return canvas_; }

  /// Has `draw(line, paint)` draw each line that has data, and saves the file.
  template <class Draw>
  void draw_lines(const Draw& draw) {
    for (std::size_t line = 0; line < values_.header().lines; ++line) {
      if (line % Canvas::kLinesBetweenReleases == 0) canvas_.release_idle_blocks();
      const std::span<const float> values = values_.read_line(line);
      if (!has_any_data(values)) continue;
      draw(line, [&](std::size_t column, std::size_t row, std::size_t sample) {
        if (!std::isnan(values[sample])) canvas_.at(column, row) = values[sample];
      });
    }
    canvas_.save(output_);
  }

 private:
  MapValues values_;
  std::filesystem::path output_;
  Canvas canvas_;
};

void copy_map(const hal::CubeFile& map, const GeotiffJob& job) {
  const std::size_t samples = map.header.format.samples;
  Export copy(map, job, samples, map.header.lines);
  if (!set_georeference(copy.canvas().dataset(), map.header.georeference))
    hal::refuse_file(job.map, "has map info that cannot be understood");
  copy.draw_lines([&](std::size_t line, const auto& paint) {
    for (std::size_t sample = 0; sample < samples; ++sample) paint(sample, line, sample);
  });
}

void project_map(const hal::CubeFile& map, const GeotiffJob& job) {
  const FlightPath path(job, map.header);
  const Zone zone(path.middle());
  const Projection projection(path, job.pixel_m, zone.to_map());
  Export projected(map, job, projection.grid().columns, projection.grid().rows);
  projected.canvas().place(projection.grid(), zone.system());
  std::size_t left_out = 0;
  projected.draw_lines([&](std::size_t line, const auto& paint) {
    if (!projection.draw(line, paint)) ++left_out;
  });
  if (left_out == 0) return;
  std::cout << "the GeoTIFF lacks " << left_out
            << " lines, whose pose is missing or stale, jumps, or does not look at the ground\n";
}

}  // namespace

void export_geotiff(const GeotiffJob& job) {
  const hal::CubeFile map = hal::inspect_cube(job.map);
  return job.track.empty() ? copy_map(map, job) : project_map(map, job);
}

}  // namespace swathe::ground
