#include "ground/web/geo_routes.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ranges>
#include <vector>

#include "firmware/wire/limits.hpp"
#include "ground/cli/report.hpp"
#include "ground/station/map_folder.hpp"
#include "ground/station/product_folder.hpp"
#include "ground/web/lay_lines.hpp"
#include "ground/web/live_file.hpp"
#include "ground/web/mercator.hpp"
#include "ground/web/query.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

constexpr std::size_t kMostIndexedFlights = 48;
constexpr std::size_t kMostListedGaps = 1000;
constexpr std::size_t kMostLocatedPixels = 256;
constexpr std::size_t kMostWindowSide = 1024;
constexpr double kMostZoom = 30;

/// At Leaflet's zoom 0 the map is 256 cells wide, and each level doubles that.
double cell_m_at(double zoom) {
  return kMapSideM / 256 / std::exp2(zoom);
}

/// `x` and `y` count cells from the map's north-west corner, as Leaflet does.
Grid grid_of(const WebRequest& request) {
  const double cell_m = cell_m_at(number_parameter(request, "zoom", 0, kMostZoom));
  return {{number_parameter(request, "x", -1e12, 1e12) * cell_m - kMapSideM / 2,
           kMapSideM / 2 - number_parameter(request, "y", -1e12, 1e12) * cell_m},
          cell_m,
          count_parameter(request, "columns", 1, kMostWindowSide),
          count_parameter(request, "rows", 1, kMostWindowSide)};
}

/// As Leaflet takes a point.
Report::List latitude_longitude(MapPoint degrees) {
  return {degrees.y, degrees.x};
}

Report::Value corners_of(const Extent& extent) {
  if (extent.is_empty()) return nullptr;
  return Report::List{latitude_longitude(extent.least), latitude_longitude(extent.most)};
}

/// The first line of the first block that can change when the lines from `from` on do.
std::uint64_t first_changed_line(const WebRequest& request) {
  std::uint64_t line = count_parameter(request, "from", 0, firmware::kMostFlightLines);
  line -= std::min(line, LinePlacement::kReachLines);
  return line - line % Coverage::kBlockLines;
}

/// The runs of lines that lie between placed ones and end at `first_line` or later, each with the
/// ground between its two neighbours. Of very many, the longest.
std::vector<Report> gaps_in(Coverage& coverage, std::uint64_t first_line) {
  using Run = std::pair<std::uint64_t, std::uint64_t>;
  std::vector<Run> runs;
  std::optional<std::uint64_t> next;
  for (const auto& [first, block] : coverage.blocks()) {
    if (block.placed.all() && next == first) {
      next = first + Coverage::kBlockLines;
      continue;
    }
    for (std::uint64_t line = first; line < first + Coverage::kBlockLines; ++line) {
      if (!block.placed[line - first]) continue;
      if (next && line > *next && line >= first_line) runs.emplace_back(*next, line);
      next = line + 1;
    }
  }
  std::ranges::stable_sort(runs, std::greater{}, [](Run run) { return run.second - run.first; });
  std::vector<Report> gaps;
  for (const auto& [from, to] : runs | std::views::take(kMostListedGaps)) {
    const auto before = coverage.footprint(from - 1);
    const auto after = coverage.footprint(to);
    if (!before || !after) continue;
    Report::List corners;
    for (const MapPoint point : {before->end(0), before->end(1), after->begin(1), after->begin(0)})
      corners.emplace_back(latitude_longitude(point));
    gaps.push_back(Report().add("from", from).add("to", to).add("corners", corners));
  }
  return gaps;
}

/// At the last line that is placed.
Report::Value last_pose(Coverage& coverage) {
  for (const auto& [first, block] : coverage.blocks() | std::views::reverse) {
    if (block.placed.none()) continue;
    std::uint64_t line = first + Coverage::kBlockLines - 1;
    while (!block.placed[line - first]) --line;
    const auto found = coverage.footprint(line);
    if (!found || !found->pose) break;
    const hal::Pose& pose = *found->pose;
    return Report()
        .add("at", latitude_longitude({pose.longitude_deg, pose.latitude_deg}))
        .add("yaw_deg", pose.yaw_rad / hal::kRadians);
  }
  return nullptr;
}

Report outline(Coverage& coverage, const WebRequest& request) {
  const std::uint64_t first_line = first_changed_line(request);
  Extent whole;
  Extent changed;
  Report::List track;
  std::uint64_t lines_unplaced = 0;
  for (const auto& [first, block] : coverage.blocks()) {
    whole.add(block.degrees);
    lines_unplaced += block.arrived.count() - block.placed.count();
    if (first < first_line) continue;
    changed.add(block.degrees);
    if (block.vehicle) track.emplace_back(Report::List{first, block.vehicle->y, block.vehicle->x});
  }
  return Report()
      .add("placed_by", coverage.placed_by())
      .add("lines_unplaced", lines_unplaced)
      .add("bounds", corners_of(whole))
      .add("first_line", first_line)
      .add("changed", corners_of(changed))
      .add("track", track)
      .add("gaps", gaps_in(coverage, first_line))
      .add("vehicle", last_pose(coverage));
}

/// A layer's values in a window, where no data shows what lies beneath, as in the GeoTIFF. Empty
/// if none lies there.
std::string window_values(Coverage& coverage, LiveFile file, const Layer& layer,
                          std::size_t samples, const WebRequest& request) {
  const Grid grid = grid_of(request);
  const std::size_t value_bytes = hal::sample_bytes(layer.type);
  const auto is_no_data = [&](const char* value) {
    if (!layer.has_floats()) return std::all_of(value, value + value_bytes, std::logical_not{});
    float number = 0;
    std::memcpy(&number, value, sizeof number);
    return std::isnan(number);
  };

  std::string cells;
  std::string values(samples * value_bytes, '\0');
  std::optional<std::uint64_t> line_read;
  const auto cover = [&](std::uint64_t line, std::size_t sample, std::size_t cell) {
    if (std::exchange(line_read, line) != line)
      file.read(line * values.size(), values, layer.no_data_byte());
    const char* value = &values[sample * value_bytes];
    if (is_no_data(value)) return;
    cells.resize(grid.columns * grid.rows * value_bytes, layer.no_data_byte());
    std::memcpy(&cells[cell * value_bytes], value, value_bytes);
  };
  lay_lines(coverage, first_changed_line(request), samples, grid, cover);
  return cells;
}

/// The pixel of the latest line that covers a point.
Report pixel_under(Coverage& coverage, std::size_t samples, const WebRequest& request) {
  const MapPoint at = to_mercator(
      {number_parameter(request, "longitude", -540, 540),
       number_parameter(request, "latitude", -kMostMapLatitudeDeg, kMostMapLatitudeDeg)});
  // One cell, far smaller than any pixel.
  const double cell_m = cell_m_at(kMostZoom);
  const Grid grid{{at.x - cell_m / 2, at.y + cell_m / 2}, cell_m, 1, 1};
  Report::Value pixel;
  lay_lines(coverage, 0, samples, grid, [&](std::uint64_t line, std::size_t sample, auto /*cell*/) {
    pixel = Report().add("line", line).add("sample", sample);
  });
  return Report().add("pixel", pixel);
}

/// The centres of the pixels LINE,SAMPLE,LINE,SAMPLE and so on. Null for one that is not placed.
Report centres_of(Coverage& coverage, std::size_t samples, const WebRequest& request) {
  const std::vector<std::string_view> numbers = hal::split(text_parameter(request, "pixels"), ",");
  kernels::require(numbers.size() % 2 == 0 && numbers.size() <= 2 * kMostLocatedPixels,
                   "pixels must be up to ", kMostLocatedPixels, " pairs of a line and a sample");
  Report::List centres;
  for (std::size_t i = 0; i < numbers.size(); i += 2) {
    const auto line = hal::parse_count(numbers[i]);
    const auto sample = hal::parse_count(numbers[i + 1]);
    kernels::require(line && sample, "pixels must be whole numbers");
    Report::Value& centre = centres.emplace_back();
    const auto found = *sample < samples ? coverage.footprint(*line) : std::nullopt;
    if (!found) continue;
    const double share = (double(*sample) + 0.5) / double(samples);
    const MapPoint begin = found->begin(share);
    const MapPoint end = found->end(share);
    centre = latitude_longitude({(begin.x + end.x) / 2, (begin.y + end.y) / 2});
  }
  return Report().add("centres", centres);
}

}  // namespace

struct GeoRoutes::Indexed {
  Indexed(std::uint64_t id, std::uint64_t revision, std::filesystem::path folder)
      : flight(id), log_revision(revision), coverage(std::move(folder)) {}

  const std::uint64_t flight;
  const std::uint64_t log_revision;
  std::mutex mutex;
  Coverage coverage;
};

std::shared_ptr<GeoRoutes::Indexed> GeoRoutes::index_of(std::uint64_t flight,
                                                        std::uint64_t log_revision) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(recent_, [&](const auto& index) { return index->log_revision != log_revision; });
  const auto found = std::ranges::find(recent_, flight, &Indexed::flight);
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
  } else {
    recent_.push_front(
        std::make_shared<Indexed>(flight, log_revision, flight_folder(folder_, flight)));
    if (recent_.size() > kMostIndexedFlights) recent_.pop_back();
  }
  return recent_.front();
}

std::optional<WebContent> GeoRoutes::answer(const FlightRecord& flight, std::uint64_t log_revision,
                                            std::string_view route, const WebRequest& request) {
  const std::shared_ptr<Indexed> index = index_of(flight.id, log_revision);
  const std::scoped_lock lock(index->mutex);
  Coverage& coverage = index->coverage;
  coverage.refresh();
  const std::size_t samples = std::max<std::size_t>(flight.samples, 1);
  const auto json = [](const Report& report) { return WebContent{kJsonType, report.json_line()}; };
  if (route == "outline") return json(outline(coverage, request));
  if (route == "pixel") return json(pixel_under(coverage, samples, request));
  if (route == "centres") return json(centres_of(coverage, samples, request));
  if (route != "window") return {};

  const std::filesystem::path folder = flight_folder(folder_, flight.id);
  const std::optional<Layer> layer = ProductFolder(folder).layer(text_parameter(request, "layer"));
  if (!layer) return {};
  return WebContent{kBytesType,
                    window_values(coverage, LiveFile(folder / layer->file_name()), *layer,
                                  layer->is_described() ? layer->samples : samples, request)};
}

}  // namespace swathe::ground
