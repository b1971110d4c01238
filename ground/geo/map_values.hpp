#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "ground/maps/labels.hpp"

namespace swathe::ground {

/// True for a flight's floats and confidence, and for an analysis's scores. Other programs store
/// labels as floats too, so the type alone does not tell.
bool holds_measurements(const hal::CubeHeader& header);

/// Empty if the header states none.
std::string unit_of(const hal::CubeHeader& header);

/// The values of a map, as floats in which NaN is no data. They are labels or measurements.
class MapValues {
 public:
  /// Label i reads as `renumbering[i]`, if that is there.
  explicit MapValues(const hal::CubeFile& file, std::vector<Label> renumbering = {});

  const hal::CubeHeader& header() const { return reader_.header(); }

  /// Lasts until the next call. A line beyond the end has no data.
  std::span<const float> read_line(std::size_t line);

 private:
  hal::CubeReader reader_;
  bool has_labels_;
  std::vector<Label> renumbering_;
  std::vector<float> values_;
};

bool has_any_data(std::span<const float> values);

}  // namespace swathe::ground
