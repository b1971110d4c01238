#include "ground/maps/labels.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ground/system/memory_limit.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {

using kernels::join_text;
using kernels::kNoData;
using kernels::kUnknown;

LabelReader::LabelReader(hal::CubeFile file, std::optional<hal::Crop> crop)
    : reader_(std::make_unique<hal::CubeReader>(std::move(file), crop, kMapChunkBytes)),
      crop_(crop.value_or(hal::Crop{})),
      values_(header().format.samples),
      labels_(header().format.samples) {
  if (header().format.bands == 1) return;
  hal::refuse_file(path(),
                   join_text("has ", header().format.bands, " bands; a map of labels has 1"));
}

LabelReader LabelReader::over(const hal::CubeFile& image, std::optional<hal::Crop> crop,
                              hal::CubeFile map) {
  const auto shape = [](std::size_t lines, std::size_t samples) {
    return join_text(lines, " lines and ", samples, " samples");
  };
  const std::string map_shape = shape(map.header.lines, map.header.format.samples);
  const std::string image_shape = shape(image.header.lines, image.header.format.samples);
  if (map_shape == image_shape) return LabelReader(std::move(map), crop);
  if (crop && map_shape == shape(crop->lines, crop->samples)) return LabelReader(std::move(map));
  hal::refuse_file(map.header_path, join_text("has ", map_shape, ", but ",
                                              image.header_path.string(), " has ", image_shape));
}

void LabelReader::read_values(std::size_t line, std::int32_t most) {
  reader_->read_pixels(line, values_);
  for (std::size_t sample = 0; sample < values_.size(); ++sample) {
    double& value = values_[sample];
    if (std::isnan(value)) value = kNoData;
    if (value >= 0 && value <= most && value == std::floor(value)) continue;
    hal::refuse_file(path(),
                     join_text("the label at line ", crop_.line + line, ", sample ",
                               crop_.sample + sample, " is ", hal::format_number(value),
                               "; it must be a whole number from 0 (unlabelled) to ", most));
  }
}

std::span<const Label> LabelReader::read_line(std::size_t line) {
  read_values(line, kUnknown);
  labels_.assign(values_.begin(), values_.end());
  for (Label& label : labels_) {
    if (label < renumbered_.size()) label = renumbered_[label];
  }
  return labels_;
}

std::vector<std::int32_t> LabelReader::read_regions() {
  std::vector<std::int32_t> all;
  all.reserve(header().pixels());
  for (std::size_t line = 0; line < header().lines; ++line) {
    read_values(line, INT32_MAX);
    all.insert(all.end(), values_.begin(), values_.end());
  }
  return all;
}

std::vector<Label> LabelReader::read_known() {
  const std::size_t bytes = header().pixels() * sizeof(Label);
  if (const std::size_t limit = memory_limit_bytes(); bytes > limit) {
    hal::refuse_file(path(), join_text("needs ", bytes, " bytes of memory, but ", limit,
                                       " are available; use --crop"));
  }
  std::vector<Label> all(header().pixels());
  for (std::size_t line = 0; line < header().lines; ++line) {
    std::ranges::replace_copy(read_line(line), &all[line * labels_.size()], kUnknown, kNoData);
  }
  return all;
}

std::vector<std::size_t> LabelReader::count() {
  std::vector<std::size_t> counts(kUnknown + 1);
  for (std::size_t line = 0; line < header().lines; ++line) {
    for (const Label label : read_line(line)) ++counts[label];
  }
  return counts;
}

std::size_t highest_label(std::span<const std::size_t> counts) {
  std::size_t label = kUnknown - 1;
  while (label > 0 && counts[label] == 0) --label;
  return label;
}

}  // namespace swathe::ground
