#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hal/line/geometry.hpp"
#include "hal/line/line_format.hpp"
#include "hal/line/place.hpp"

namespace swathe::hal {

inline constexpr std::size_t kMostLines = std::size_t{1} << 32U;
inline constexpr std::size_t kMostSamples = std::size_t{1} << 20U;
inline constexpr std::size_t kMostBands = std::size_t{1} << 14U;
inline constexpr std::size_t kMostLineBytes = std::size_t{1} << 28U;

/// A raster's place as a header states it. `place_of` and `georeference_of` translate.
struct Georeference {
  /// ENVI's fields of these names, without their braces. Each is empty where unknown.
  std::string map_info = {};
  std::string coordinate_system = {};
  std::string projection_info = {};
  std::optional<Place> place = {};  ///< Only where `map_info` cannot hold it, and is empty.
  LinePart part = {};               ///< For a raster that its lines' poses place.
};

/// Nothing for a raster that has no place, or whose map info cannot be understood.
std::optional<Place> place_of(const Georeference& georeference);

/// Uses `map_info` only if ENVI and GDAL would both read it as this place.
Georeference georeference_of(const Place& place);

/// The same place, stated anew if ENVI and GDAL would disagree about its map info.
Georeference portable(Georeference georeference);

/// For another grid over the same ground. `to_old` takes its pixels to those of the old grid.
Georeference regridded(const Georeference& georeference, const Affine& to_old);

struct ClassEntry {
  std::string name = {};
  std::optional<std::array<std::uint8_t, 3>> rgb = {};

  bool operator==(const ClassEntry&) const = default;
};

/// What a cube or map holds, however its file stores it. Lists are empty where unknown.
struct CubeHeader {
  std::size_t lines = 0;
  LineFormat format = {};
  std::string description = {};
  std::vector<double> wavelengths_nm = {};
  std::vector<double> fwhm_nm = {};
  std::vector<bool> good_bands = {};   ///< ENVI's `bbl`.
  std::optional<double> no_data = {};  ///< The stored value that marks a missing sample.
  /// A band's true value is (gain x stored value + offset) / reflectance_scale.
  std::vector<double> gains = {};
  std::vector<double> offsets = {};
  std::optional<double> reflectance_scale = {};
  Georeference georeference = {};
  std::vector<ClassEntry> classes = {};  ///< Entry i describes the value i, from 0.
  /// The fields that mean nothing here, as they were written, so that a copy can keep them.
  std::map<std::string, std::string> other_fields = {};

  std::size_t pixels() const { return lines * format.samples; }
};

/// A window of a cube; `line` and `sample` count from 0.
struct Crop {
  std::size_t line = 0;
  std::size_t sample = 0;
  std::size_t lines = 0;
  std::size_t samples = 0;

  bool operator==(const Crop&) const = default;
};

/// Reads "LINE,SAMPLE,LINES,SAMPLES". Gives nothing for other text, or for an empty window.
std::optional<Crop> parse_crop(std::string_view text);
std::string to_string(const Crop& crop);

/// Throws std::invalid_argument if the cube is empty or beyond the limits above.
void require_within_limits(const CubeHeader& header);

/// The header of a window, with its place moved. Refuses a window that leaves the cube.
CubeHeader cropped(CubeHeader header, const Crop& crop);

}  // namespace swathe::hal
