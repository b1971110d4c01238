#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "firmware/wire/described.hpp"
#include "ground/mosaic/mosaic_result.hpp"

namespace swathe::ground {

/// The colour in which the report's map shows a value. NaN is no data.
class MapColors {
 public:
  explicit MapColors(const MosaicResult& result);

  Rgb operator()(float value) const;
  /// Empty for labels.
  const std::vector<firmware::RasterInfo::RampStop>& ramp() const { return ramp_; }

 private:
  Legend legend_;
  std::vector<firmware::RasterInfo::RampStop> ramp_;
};

/// The markup of the map, with the boundary, a scale bar and a north arrow. `png_base64` is the
/// whole grid's picture.
std::string map_figure(const MosaicResult& result, std::string_view png_base64);

}  // namespace swathe::ground
