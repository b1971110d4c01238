#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ground/cli/report.hpp"
#include "ground/maps/legend.hpp"
#include "ground/mosaic/boundary.hpp"
#include "ground/mosaic/flight_account.hpp"
#include "ground/mosaic/mosaic_job.hpp"
#include "ground/mosaic/tally.hpp"

namespace swathe::ground {

struct ClassArea {
  kernels::Label label = 0;
  std::string name;
  Rgb rgb{};
  double hectares = 0;
};

/// All that is known of a finished mosaic.
struct MosaicResult {
  std::optional<Legend> legend = {};  ///< Nothing for a layer of measurements.
  std::string unit = {};

  Grid grid = {};
  int epsg_code = 0;
  std::string system_name = {};
  // At the grid's middle.
  double cell_m = 0;     ///< On the ground.
  double north_deg = 0;  ///< Clockwise from up.

  Tally whole{true};
  std::vector<BoundaryPolygon> polygons = {};
  std::vector<Tally> by_polygon = {};
  std::vector<FlightAccount> flights = {};
  std::vector<std::string> warnings = {};

  /// Every class of the legend, and then unknown if the mosaic has any.
  std::vector<ClassArea> classes_of(const Tally& tally) const;
};

/// What `swathe mosaic --json` prints.
Report report_of(const MosaicJob& job, const MosaicResult& result);

}  // namespace swathe::ground
