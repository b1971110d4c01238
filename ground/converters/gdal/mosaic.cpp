#include "ground/converters/gdal/mosaic.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <memory>
#include <stdexcept>

#include "ground/converters/gdal/boundary_file.hpp"
#include "ground/converters/gdal/mosaic_canvas.hpp"
#include "ground/converters/gdal/mosaic_picture.hpp"
#include "ground/converters/gdal/no_network.hpp"
#include "ground/converters/gdal/placed_swath.hpp"
#include "ground/converters/gdal/terrain_file.hpp"
#include "ground/geo/map_values.hpp"
#include "ground/mosaic/flight_gaps.hpp"
#include "ground/mosaic/mosaic_flights.hpp"
#include "ground/mosaic/report_page.hpp"
#include "ground/mosaic/turns.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

using kernels::join_text;

/// Each empty block of the GeoTIFF still takes a little time and memory.
constexpr double kMostCells = 0x1p35;

struct Resolution {
  double pixel_m = 0;
  double area_m2 = 0;  ///< Roughly, of all the flight's pixels.
};

/// A trial on the ground has tiny pixels, so flights that cover next to nothing do not count.
double finest_pixel_m(const std::vector<Resolution>& flights) {
  const double least_m2 = std::ranges::max(flights, {}, &Resolution::area_m2).area_m2 / 100;
  double finest_m = INFINITY;
  for (const auto& [pixel_m, area_m2] : flights) {
    if (area_m2 > least_m2) finest_m = std::min(finest_m, pixel_m);
  }
  return finest_m;
}

/// One flight with its files open, on the mosaic's map.
class OpenFlight {
 public:
  OpenFlight(const MosaicFlight& flight, const Zone& zone, const MosaicJob& job)
      : lines_(flight.poses ? flight.poses->lines : flight.raster.header.lines) {
    if (!flight.poses) {
      swath_ = std::make_unique<PlacedSwath>(flight.raster, zone);
      return;
    }
    turns_.emplace(path_.emplace(*flight.poses), TurnLimits{job.max_roll_deg, job.max_turn_deg});
    swath_ = std::make_unique<PosedSwath>(*path_, zone.to_map());
  }
  OpenFlight(const OpenFlight&) = delete;
  OpenFlight& operator=(const OpenFlight&) = delete;

  std::size_t lines() const { return lines_; }
  const std::optional<FlightPath>& path() const { return path_; }
  Swath& swath() { return *swath_; }
  bool is_turning(std::size_t line) const { return turns_ && turns_->is_turning(line); }

 private:
  std::size_t lines_;
  std::optional<FlightPath> path_;
  std::optional<Turns> turns_;
  std::unique_ptr<Swath> swath_;
};

/// Goes through the flights twice: for the extent of the grid, and to paint it.
class Mosaic {
 public:
  explicit Mosaic(const MosaicJob& job)
      : job_(job),
        channel_(job),
        terrain_(open_terrain_model()),
        flights_(find_flights()),
        zone_(middle()) {}

  void make() {
    lay_out_grid(survey());
    MosaicCanvas canvas(job_.work, zone_, result_);
    for (std::size_t i = 0; i < flights_.size(); ++i)
      result_.flights.push_back(paint(flights_[i], canvas, stage_of_flight(i, 0.15, 0.7)));
    canvas.clip_and_tally(stage(0.7, 0.8));
    if (result_.whole.area_m2() == 0) refuse_empty(result_.flights);
    warn_of_unmapped_polygons();
    canvas.save(job_.output, stage(0.8, 1));
    hal::write_file(job_.report, report_page(job_, result_, mosaic_picture_base64(job_, result_)));
    channel_.report_result(report_of(job_, result_).json_line());
  }

 private:
  std::unique_ptr<TerrainFile> open_terrain_model() const {
    if (job_.dem.empty()) return nullptr;
    return std::make_unique<TerrainFile>(job_.dem, job_.dem_unit_m, job_.dem_offset_m.value_or(0));
  }

  std::vector<MosaicFlight> find_flights() {
    MosaicFlights found = gather_flights(job_, warn_);
    result_.legend = std::move(found.legend);
    result_.unit = std::move(found.unit);
    for (MosaicFlight& flight : found.flights) {
      if (flight.poses) flight.poses->terrain = terrain_.get();
      if (!flight.poses && terrain_)
        warn_of(flight, "it has a place and no poses, so --dem does not move it");
    }
    return std::move(found.flights);
  }

  /// A mean in space, which also holds across the antimeridian.
  hal::Pose middle() const {
    hal::EarthVector sum;
    for (const MosaicFlight& flight : flights_) {
      const hal::Pose pose =
          flight.poses ? FlightPath(*flight.poses).middle() : PlacedSwath::middle_of(flight.raster);
      sum = sum + hal::earth_centred({pose.latitude_deg, pose.longitude_deg});
    }
    const hal::Geodetic mean = hal::geodetic(sum * (1 / double(flights_.size())));
    return {mean.latitude_deg, mean.longitude_deg};
  }

  void warn_of(const MosaicFlight& flight, const std::string& text) const {
    warn_(flight.folder.string() + ": " + text);
  }

  Canvas::Progress stage(double from, double to) {
    return [=, this](double fraction) {
      if (!channel_.report_progress(std::lerp(from, to, fraction)))
        throw std::runtime_error("stopped before the mosaic was written");
    };
  }

  Canvas::Progress stage_of_flight(std::size_t index, double from, double to) {
    const double each = (to - from) / double(flights_.size());
    return stage(from + each * double(index), from + each * double(index + 1));
  }

  /// The extent of all the lines that can be drawn. It also notes each flight's resolution.
  Extent survey() {
    Extent extent;
    std::vector<FlightAccount> accounts;
    for (const MosaicFlight& flight : flights_) {
      const Canvas::Progress progress = stage_of_flight(accounts.size(), 0, 0.15);
      OpenFlight open(flight, zone_, job_);
      FlightAccount& account = accounts.emplace_back(FlightAccount{flight.folder});
      for (std::size_t line = 0; line < open.lines(); ++line) {
        progress(double(line) / double(open.lines()));
        account.add(open.is_turning(line) ? LineFate::turn : open.swath().measure(line, extent));
      }
      if (terrain_ && open.path()) check_terrain(flight, *open.path(), account);
      const double pixel_m = open.swath().fine_pixel_m();
      const std::size_t pixels =
          account.count(LineFate::used) * flight.raster.header.format.samples;
      resolutions_.push_back({pixel_m, double(pixels) * pixel_m * pixel_m});
    }
    if (extent.is_empty()) refuse_empty(accounts);
    return extent;
  }

  /// Catches a terrain model of another place, or whose heights are measured in another way.
  void check_terrain(const MosaicFlight& flight, const FlightPath& path,
                     const FlightAccount& account) const {
    const std::string remedy =
        ". If the poses' altitudes are above home, give minus the model's height at home as "
        "--dem-offset-m. If its heights are feet, give --dem-unit";
    const std::size_t used = account.count(LineFate::used);
    if (path.is_underground() || account.count(LineFate::below_ground) > used) {
      hal::refuse_file(
          job_.dem, join_text("lies above the vehicle of ", flight.folder.string(), ", at about ",
                              fixed(path.ground_m().value_or(0), 0), " m against ",
                              fixed(path.middle().altitude_m, 0), " m", remedy));
    }
    if (used == 0 && account.count(LineFate::off_terrain) > 0) {
      hal::refuse_file(job_.dem, join_text("has no heights where ", flight.folder.string(),
                                           " looks. It lies around ", terrain_->describe_middle(),
                                           ", and the flight around longitude ",
                                           fixed(path.middle().longitude_deg, 4), ", latitude ",
                                           fixed(path.middle().latitude_deg, 4)));
    }
    // Ground at 0 is the default, and suits altitudes above home.
    const double flown_m = path.geometry().terrain_m;
    const bool has_offset = job_.dem_offset_m.has_value();
    const double most_share = has_offset ? 0.5 : flown_m == 0 ? 0.05 : 0.2;
    if (job_.dem_offset_m == 0.0 || flight.pose_shift_m || !path.ground_m() ||
        std::abs(*path.ground_m() - flown_m) < path.height_m() * most_share)
      return;
    warn_of(flight,
            join_text("the terrain model has the ground at about ", fixed(*path.ground_m(), 0),
                      " m, and the mission had it at ", fixed(flown_m, 0), " m", remedy,
                      has_offset ? "" : ". If it is right, --dem-offset-m 0 says so"));
  }

  [[noreturn]] static void refuse_empty(const std::vector<FlightAccount>& accounts) {
    std::string hint;
    if (count_lines(accounts, LineFate::turn) > 0) hint = ". --max-roll-deg 90 keeps the turns";
    if (count_lines(accounts, LineFate::used) > 0)
      hint = ". No pixel's centre lies on them; lower --pixel-m";
    throw std::invalid_argument(
        "the mosaic would be empty. The lines are: " + describe_lines(accounts) + hint);
  }

  void lay_out_grid(Extent extent) {
    if (!job_.boundary.empty()) {
      result_.polygons = read_boundary(job_, zone_, extent, warn_);
      Extent within;
      for (const BoundaryPolygon& polygon : result_.polygons) {
        if (const Extent part = polygon.extent().overlap(extent); !part.is_empty())
          within.add(part);
      }
      extent = within;
    }
    const Grid grid = grid_around(
        extent, job_.pixel_m.value_or(cell_for_pixel_m(finest_pixel_m(resolutions_))), job_.output);
    if (double(grid.columns) * double(grid.rows) > kMostCells) {
      hal::refuse_file(job_.output, join_text("would have ", grid.columns, " by ", grid.rows,
                                              " pixels; the limit is ", fixed(kMostCells, 0),
                                              ", so raise --pixel-m or join fewer flights"));
    }
    result_.grid = grid;
    result_.epsg_code = zone_.epsg_code();
    result_.system_name = name_of(zone_.system());
    result_.cell_m = grid.pixel_m * std::sqrt(zone_.area_scale(extent.middle()));
    result_.north_deg = zone_.north_deg(extent.middle());
  }

  FlightAccount paint(const MosaicFlight& flight, MosaicCanvas& canvas,
                      const Canvas::Progress& progress) {
    OpenFlight open(flight, zone_, job_);
    MapValues raster(flight.raster, flight.renumbering);
    const FlightGaps gaps(flight.folder, open.lines());
    const auto draw = [&](std::size_t line, FlightAccount& account) {
      const std::span<const float> values = raster.read_line(line);
      if (!has_any_data(values)) return gaps.fate_of(line);
      if (open.is_turning(line)) return LineFate::turn;
      const LineFate fate = open.swath().trace(line, values.size());
      return fate == LineFate::used ? canvas.paint(open.swath(), values, account) : fate;
    };
    FlightAccount account{.name = flight.folder, .pose_shift_m = flight.pose_shift_m};
    for (std::size_t line = 0; line < open.lines(); ++line) {
      progress(double(line) / double(open.lines()));
      account.add(draw(line, account));
    }
    for (const std::string& warning : warnings_about(account)) warn_of(flight, warning);
    if (!gaps.has_ended())
      warn_of(flight, "it has not ended, so the vehicle may still hold some lines");
    return account;
  }

  void warn_of_unmapped_polygons() const {
    const auto unmapped = std::ranges::count(result_.by_polygon, 0.0, &Tally::area_m2);
    if (unmapped == 0) return;
    const auto first = std::ranges::find(result_.by_polygon, 0.0, &Tally::area_m2);
    const std::string& name =
        result_.polygons[static_cast<std::size_t>(first - result_.by_polygon.begin())].name;
    warn_(join_text(job_.boundary.string(), ": nothing is mapped in ", unmapped, " of its ",
                    result_.polygons.size(), " polygons", unmapped > 1 ? ", such as " : ": ",
                    hal::in_quotes(name)));
  }

  const MosaicJob& job_;
  MosaicChannel channel_;
  MosaicResult result_;
  const hal::Warn warn_ = [this](std::string_view text) {
    if (std::ranges::count(result_.warnings, text) > 0) return;
    std::cout << hal::printable(result_.warnings.emplace_back(text)) << '\n';
  };
  std::unique_ptr<TerrainFile> terrain_;
  std::vector<MosaicFlight> flights_;
  Zone zone_;
  std::vector<Resolution> resolutions_;
};

}  // namespace

void make_mosaic(const MosaicJob& job) {
  follow_no_references();
  Mosaic(job).make();
}

}  // namespace swathe::ground
