#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "firmware/wire/described.hpp"
#include "kernels/spectral/band_math.hpp"
#include "kernels/spectral/projection.hpp"
#include "pipeline/spectra/band_table.hpp"

namespace swathe::pipeline {

/// A quantity that is worked out from a few of a pixel's bands.
struct SpectralIndex {
  std::string name;  ///< Empty for an expression of the user's.
  std::string expression;
  double precision = 0.005;
  std::string unit = {};
  std::vector<firmware::RasterInfo::RampStop> ramp = {};  ///< Empty if its range is not known.
};

/// The index of this name, or else the text as an expression. Throws std::invalid_argument if it is
/// neither.
SpectralIndex spectral_index(std::string_view name_or_expression);

/// Colours for values from `low` to `high`.
std::vector<firmware::RasterInfo::RampStop> ramp_between(double low, double high);
/// Colours for all but the extremes of these values. Empty if all are NaN.
std::vector<firmware::RasterInfo::RampStop> ramp_for(std::span<const float> values,
                                                     double precision);

/// Indices made ready for one scene. They share the bands that they read.
class IndexSet {
 public:
  static constexpr std::size_t kMostIndices = 16;
  static constexpr std::size_t kMostBands = 64;

  explicit IndexSet(BandTable table);

  /// Each wavelength takes the nearest good band. Throws std::invalid_argument if none is near.
  void add(const SpectralIndex& index);

  const BandTable& table() const { return table_; }
  const std::vector<kernels::BandProgram>& programs() const { return programs_; }
  /// The bins that the programs read, in the order of their columns.
  const std::vector<std::size_t>& bins() const { return bins_; }
  /// Picks those bins out of a spectrum.
  const kernels::Projection& selection() const { return selection_; }

 private:
  std::size_t nearest_bin(double wavelength_nm) const;

  BandTable table_;
  std::vector<kernels::BandProgram> programs_;
  std::vector<std::size_t> bins_;
  kernels::Projection selection_;
};

/// What to tell someone whose scene is not reflectance.
inline constexpr std::string_view kIndexOfCountsWarning =
    "the scene is not reflectance, so its indices differ from published ones and from day to day; "
    "calibrate it with a white panel";

}  // namespace swathe::pipeline
