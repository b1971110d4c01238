#include "ground/geo/map_values.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ground/geo/geotiff.hpp"

namespace swathe::ground {

bool holds_measurements(const hal::CubeHeader& header) {
  const bool has_floats = header.format.type == hal::SampleType::float32;
  const bool is_product = header.description.starts_with(kProductDescription);
  const bool is_score = has_floats && header.description.ends_with(" score");
  return header.format.bands == 1 && header.classes.empty() &&
         (is_score || (is_product && (has_floats || header.format.type == hal::SampleType::uint8)));
}

std::string unit_of(const hal::CubeHeader& header) {
  const auto found = header.other_fields.find(kUnitField);
  return found == header.other_fields.end() ? "" : found->second;
}

MapValues::MapValues(const hal::CubeFile& file, std::vector<Label> renumbering)
    : reader_(file, {}, kMapChunkBytes),
      has_labels_(!holds_measurements(header())),
      renumbering_(std::move(renumbering)),
      values_(header().format.samples) {}

std::span<const float> MapValues::read_line(std::size_t line) {
  if (line >= header().lines) {
    std::ranges::fill(values_, NAN);
    return values_;
  }
  reader_.read_pixels(line, values_);
  if (!has_labels_) return values_;
  for (float& value : values_) {
    if (value >= 0 && value < float(renumbering_.size())) value = renumbering_[std::size_t(value)];
    if (value == kernels::kNoData) value = NAN;
  }
  return values_;
}

bool has_any_data(std::span<const float> values) {
  return std::ranges::any_of(values, [](float value) { return !std::isnan(value); });
}

}  // namespace swathe::ground
