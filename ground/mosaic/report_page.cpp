#include "ground/mosaic/report_page.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "ground/mosaic/html.hpp"
#include "ground/mosaic/report_map.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

using html::element;
using html::escaped;
using kernels::join_text;
using TableRows = std::vector<std::vector<std::string>>;

struct PagePart {
  std::string_view name;
  std::string_view text;
};

constexpr PagePart kReportStyle[] = {
#include <embedded/mosaic_report.inc>
};

std::string in_hectares(double hectares) {
  return fixed(hectares, hectares < 100 ? 3 : 1);
}

std::string in_percent(double part, double whole) {
  return whole > 0 ? fixed(100 * part / whole, 1) + "%" : "";
}

std::string rounded(double value) {
  std::ostringstream text;
  text.precision(4);
  text << value;
  return text.str();
}

std::string swatch(const std::string& attribute) {
  return element("i " + attribute);
}

std::string color_swatch(const Rgb& rgb) {
  return swatch("style='background:" + html::css_color(rgb) + "'");
}

std::string fate_label(const FateName& name) {
  return swatch(join_text("class='", name.key, "'")) + name.words;
}

std::string class_legend(const MosaicResult& result) {
  const double all_hectares = result.whole.area_m2() / kHectareM2;
  TableRows rows{{"Class", "Hectares", "Share"}};
  for (const ClassArea& area : result.classes_of(result.whole)) {
    rows.push_back({color_swatch(area.rgb) + escaped(area.name), in_hectares(area.hectares),
                    in_percent(area.hectares, all_hectares)});
  }
  rows.push_back({element("b", "All"), element("b", in_hectares(all_hectares)), ""});
  return html::table(rows);
}

std::vector<std::string> statistic_names() {
  return {"Mean", "Deviation", "Least", "5th percentile", "Median", "95th percentile", "Most"};
}

std::vector<std::string> statistic_cells(const Tally& tally) {
  const ValueStatistics values = tally.statistics().value();
  return {rounded(values.mean), rounded(values.deviation), rounded(values.least),
          rounded(values.p5),   rounded(values.median),    rounded(values.p95),
          rounded(values.most)};
}

std::string ramp_legend(const MosaicJob& job, const MosaicResult& result) {
  const MapColors colors(result);
  std::string stops;
  for (const auto& stop : colors.ramp()) stops.append(",").append(html::css_color(stop.rgb));
  TableRows rows{{escaped(job.layer), escaped(result.unit)}};
  const std::vector<std::string> cells = statistic_cells(result.whole);
  for (std::size_t i = 0; i < cells.size(); ++i) rows.push_back({statistic_names()[i], cells[i]});
  return element("div class='ramp' style='background:linear-gradient(to right" + stops + ")'") +
         element("div class='ends'",
                 element("span", "≤ " + rounded(colors.ramp().front().value)) +
                     element("span", "≥ " + rounded(colors.ramp().back().value))) +
         html::table(rows);
}

std::string polygon_section(const MosaicResult& result) {
  if (result.polygons.empty()) return {};
  const std::vector<ClassArea> classes = result.classes_of(result.whole);
  TableRows rows{{"Polygon", "Hectares", "Mapped", "Covered"}};
  for (const ClassArea& area : classes) {
    if (area.hectares > 0) rows[0].push_back(color_swatch(area.rgb) + escaped(area.name));
  }
  if (!result.legend) std::ranges::copy(statistic_names(), std::back_inserter(rows[0]));
  for (std::size_t i = 0; i < result.polygons.size(); ++i) {
    const BoundaryPolygon& polygon = result.polygons[i];
    const Tally& tally = result.by_polygon[i];
    if (tally.area_m2() == 0) continue;
    auto& row = rows.emplace_back(std::vector{
        escaped(polygon.name), in_hectares(polygon.area_m2 / kHectareM2),
        in_hectares(tally.area_m2() / kHectareM2), in_percent(tally.area_m2(), polygon.area_m2)});
    const std::vector<ClassArea> areas = result.classes_of(tally);
    for (std::size_t k = 0; k < areas.size(); ++k) {
      if (classes[k].hectares > 0) row.push_back(in_hectares(areas[k].hectares));
    }
    if (!result.legend) std::ranges::copy(statistic_cells(tally), std::back_inserter(row));
  }
  return element("h2", "Polygons") + html::table(rows);
}

/// A bar from the flight's first line to its last, and the same as a table.
std::string runs_of(const FlightAccount& flight) {
  std::string bar;
  TableRows rows{{"What became of them", "First line", "Last line", "Lines"}};
  std::size_t listed = 0;
  for (const auto& [first_line, lines, fate] : flight.runs) {
    const FateName& name = *std::ranges::find(kFateNames, fate, &FateName::fate);
    listed = first_line + lines;
    bar += element(join_text("rect class='", name.key, "' height='1' x='", first_line, "' width='",
                             lines, "'"),
                   element("title", join_text(first_line, " to ", listed - 1, ": ", name.words)));
    rows.push_back({fate_label(name), std::to_string(first_line), std::to_string(listed - 1),
                    std::to_string(lines)});
  }
  const std::string rest =
      listed < flight.lines
          ? element("p", join_text("Lines from ", listed, " on are only counted."))
          : "";
  return element(join_text("svg class='runs' preserveAspectRatio='none' viewBox='0 0 ",
                           flight.lines, " 1'"),
                 bar) +
         element("details", element("summary", "Every run of lines") + html::table(rows)) + rest;
}

std::string remarks_on(const FlightAccount& flight) {
  std::string text = join_text(flight.lines, " lines: ", describe_lines({flight}), ".");
  if (flight.pose_shift_m)
    text += join_text(" The pose log moved them by ", fixed(*flight.pose_shift_m, 2), " m.");
  if (flight.pixels_over_hidden_ground > 0) {
    text += join_text(" ", flight.pixels_over_hidden_ground,
                      " pixels are left out, since they would stretch over hidden ground.");
  }
  return text;
}

std::string line_section(const MosaicResult& result) {
  std::size_t all = 0;
  std::string flights;
  for (const FlightAccount& flight : result.flights) {
    all += flight.lines;
    flights +=
        element("h3", escaped(flight.name)) + element("p", remarks_on(flight)) + runs_of(flight);
  }
  TableRows rows{{"What became of them", "Lines", "Share"}};
  for (const FateName& name : kFateNames) {
    const std::size_t lines = count_lines(result.flights, name.fate);
    if (lines > 0)
      rows.push_back(
          {fate_label(name), std::to_string(lines), in_percent(double(lines), double(all))});
  }
  rows.push_back({element("b", "All"), element("b", std::to_string(all)), ""});
  return element("h2", "Lines") + element("div class='narrow'", html::table(rows)) + flights;
}

std::string ground_of(const MosaicJob& job) {
  if (!job.dem.empty()) {
    return job.dem.string() +
           (job.dem_offset_m
                ? join_text(", raised by ", hal::format_number(*job.dem_offset_m), " m")
                : "");
  }
  return "The WGS 84 ellipsoid, raised by " +
         (job.terrain_m ? join_text(hal::format_number(*job.terrain_m), " m")
                        : "each flight's terrain height");
}

std::string turn_rule_of(const MosaicJob& job) {
  std::string rule;
  if (job.max_roll_deg)
    rule = join_text("Roll over ", hal::format_number(*job.max_roll_deg), "°. ");
  if (job.max_turn_deg)
    rule += join_text("Heading changing by over ", hal::format_number(*job.max_turn_deg), "°.");
  return rule.empty() ? "Found by heading and roll" : rule;
}

std::string method_section(const MosaicJob& job, const MosaicResult& result) {
  std::string items;
  const auto add = [&](const char* term, const std::string& text) {
    if (!text.empty()) items += element("dt", term) + element("dd", escaped(text));
  };
  add("GeoTIFF", job.output);
  add("Coordinates", join_text(result.system_name, " (EPSG:", result.epsg_code, ")"));
  add("Pixels", join_text(result.grid.columns, " by ", result.grid.rows, ", of ",
                          hal::format_number(result.grid.pixel_m), " m"));
  add("Ground", ground_of(job));
  add("Boundary", job.boundary);
  for (const std::filesystem::path& log : job.pose_logs) add("Poses", log);
  add("Turns", turn_rule_of(job));
  add("Areas", "Level areas on the WGS 84 ellipsoid");
  return element("h2", "How it was made") + element("dl", items);
}

}  // namespace

std::string report_page(const MosaicJob& job, const MosaicResult& result,
                        std::string_view png_base64) {
  const std::string title = escaped(job.output.stem().string());
  std::string body = element("h1", title) +
                     element("p", join_text(in_hectares(result.whole.area_m2() / kHectareM2),
                                            " hectares of the layer “", escaped(job.layer),
                                            "”, from ", result.flights.size(),
                                            result.flights.size() == 1 ? " flight" : " flights"));
  for (const std::string& warning : result.warnings)
    body += element("p class='warning'", escaped(warning));
  const std::string legend = (result.legend ? class_legend(result) : ramp_legend(job, result)) +
                             element("p", color_swatch(MapColors(result)(NAN)) + "Not mapped");
  body += element("div class='sheet'",
                  map_figure(result, png_base64) + element("div id='legend'", legend)) +
          polygon_section(result) + line_section(result) + method_section(job, result);
  return join_text(
      "<!doctype html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
      "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; img-src data:; "
      "style-src 'unsafe-inline'\">\n"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>\n",
      element("title", title), element("style", kReportStyle[0].text), element("main", body),
      "\n</html>\n");
}

}  // namespace swathe::ground
