#include "ground/mosaic/mosaic_result.hpp"

#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

Report contents_of(const Tally& tally, const MosaicResult& result) {
  std::vector<Report> classes;
  for (const ClassArea& area : result.classes_of(tally)) {
    classes.push_back(
        Report().add("label", area.label).add("name", area.name).add("hectares", area.hectares));
  }
  Report contents;
  contents.add("hectares", tally.area_m2() / kHectareM2).add("classes", classes);
  if (result.legend) return contents;
  const std::optional<ValueStatistics> values = tally.statistics();
  if (!values) return contents.add("statistics", nullptr);
  return contents.add("statistics", Report()
                                        .add("mean", values->mean)
                                        .add("deviation", values->deviation)
                                        .add("min", values->least)
                                        .add("p5", values->p5)
                                        .add("median", values->median)
                                        .add("p95", values->p95)
                                        .add("max", values->most));
}

Report lines_of(const std::vector<FlightAccount>& flights) {
  std::size_t all = 0;
  for (const FlightAccount& flight : flights) all += flight.lines;
  Report lines;
  lines.add("all", all);
  for (const auto& [fate, key, words] : kFateNames) lines.add(key, count_lines(flights, fate));
  return lines;
}

}  // namespace

std::vector<ClassArea> MosaicResult::classes_of(const Tally& tally) const {
  std::vector<ClassArea> classes;
  if (!legend) return classes;
  std::map<kernels::Label, double> areas_m2 = tally.label_areas_m2();
  kernels::Label label = 0;
  for (const hal::ClassEntry& entry : *legend) {
    ++label;
    classes.push_back({label, entry.name, entry.rgb.value(), areas_m2[label] / kHectareM2});
  }
  if (whole.label_areas_m2().contains(kernels::kUnknown)) {
    classes.push_back(
        {kernels::kUnknown, "Unknown", kUnknownColor, areas_m2[kernels::kUnknown] / kHectareM2});
  }
  return classes;
}

Report report_of(const MosaicJob& job, const MosaicResult& result) {
  std::vector<Report> polygons;
  for (std::size_t i = 0; i < result.polygons.size(); ++i) {
    polygons.push_back(Report()
                           .add("name", result.polygons[i].name)
                           .add("polygon_hectares", result.polygons[i].area_m2 / kHectareM2)
                           .add_all(contents_of(result.by_polygon[i], result)));
  }
  std::vector<Report> flights;
  for (const FlightAccount& flight : result.flights) {
    flights.push_back(Report()
                          .add("folder", flight.name)
                          .add("lines", lines_of({flight}))
                          .add("pixels_off_terrain", flight.pixels_off_terrain)
                          .add("pixels_over_hidden_ground", flight.pixels_over_hidden_ground)
                          .add("pose_shift_m", flight.pose_shift_m));
  }
  return Report()
      .add("output", job.output)
      .add("report", job.report)
      .add("layer", job.layer)
      .add("unit", result.unit)
      .add("crs", kernels::join_text("EPSG:", result.epsg_code))
      .add("pixel_m", result.grid.pixel_m)
      .add("columns", result.grid.columns)
      .add("rows", result.grid.rows)
      .add_all(contents_of(result.whole, result))
      .add("polygons", polygons)
      .add("lines", lines_of(result.flights))
      .add("flights", flights);
}

}  // namespace swathe::ground
