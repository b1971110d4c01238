#include "ground/formats/label_table.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "ground/formats/class_list.hpp"
#include "ground/formats/envi_roi.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/storage/growing_file.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using kernels::join_text;

enum Column : std::uint8_t { kLine, kSample, kClass };

/// Of a map whose size only the table gives.
constexpr std::size_t kMostPixels = std::size_t{1} << 34U;

std::vector<hal::CsvColumn> pixel_columns(std::string_view class_field) {
  return {{{"line", "row", "y"}}, {{"sample", "column", "col", "x"}}, class_column(class_field)};
}

std::vector<hal::CsvColumn> coordinate_columns(CoordinateTable::Axes axes,
                                               std::string_view class_field) {
  const hal::CsvColumn classes = class_column(class_field);
  if (axes == CoordinateTable::Axes::longitude_latitude) {
    return {{{"longitude", "lon", "lng", "long", "longitudedeg", "londeg", "decimallongitude"}},
            {{"latitude", "lat", "latitudedeg", "latdeg", "decimallatitude"}},
            classes};
  }
  if (axes == CoordinateTable::Axes::easting_northing) {
    return {{{"easting", "east", "eastingm", "utme", "utmx", "mapx", "pointx", "xcoord"}},
            {{"northing", "north", "northingm", "utmn", "utmy", "mapy", "pointy", "ycoord"}},
            classes};
  }
  return {{{"x"}}, {{"y"}}, classes};
}

/// Nothing if the table lacks these headings. Its other faults are refused.
std::optional<hal::CsvReader> open_if_headed(const fs::path& table,
                                             std::vector<hal::CsvColumn> columns) {
  try {
    return hal::CsvReader(table, std::move(columns));
  } catch (const std::invalid_argument& refusal) {
    if (std::string_view(refusal.what()).find("no row of headings") == std::string::npos) throw;
    return std::nullopt;
  }
}

hal::CsvReader open_pixel_table(const fs::path& path, std::string_view class_field) {
  if (auto table = open_if_headed(path, pixel_columns(class_field))) return std::move(*table);
  if (open_coordinate_table(path, class_field, false))
    hal::refuse_file(path, "has coordinates, which need a cube to lie on; give --like CUBE");
  try {
    if (class_field.empty()) return {path, pixel_columns({}), hal::CsvReader::Heading::optional};
  } catch (const std::invalid_argument& refusal) {
    if (std::string_view(refusal.what()).find("no row of headings") == std::string::npos) throw;
  }
  hal::refuse_file(path, join_text("has no row of headings that names the columns line, sample "
                                   "(or latitude, longitude, or easting, northing) and ",
                                   class_field.empty() ? "class (or give --class-field)"
                                                       : hal::in_quotes(class_field)));
}

std::vector<PixelMark> read_marks(hal::CsvReader table, const hal::CubeHeader& image,
                                  ClassList& classes) {
  const std::size_t lines = image.lines > 0 ? image.lines : hal::kMostLines;
  const std::size_t samples = image.lines > 0 ? image.format.samples : hal::kMostSamples;
  std::vector<PixelMark> marks;
  while (table.next()) {
    const auto line = static_cast<std::uint32_t>(table.count(kLine, lines - 1));
    const auto sample = static_cast<std::uint32_t>(table.count(kSample, samples - 1));
    if (!table.text(kClass).empty())
      marks.push_back({line, sample, classes.add(table.text(kClass))});
  }
  return marks;
}

void require_one_class_a_pixel(const fs::path& path, const std::vector<PixelMark>& marks,
                               const ClassList& classes, const std::vector<Label>& labels) {
  const auto clash = std::ranges::adjacent_find(marks, [&](const PixelMark& a, const PixelMark& b) {
    return a.line == b.line && a.sample == b.sample &&
           labels[a.class_index] != labels[b.class_index];
  });
  if (clash == marks.end()) return;
  hal::refuse_file(path, join_text("the pixel at line ", clash->line, ", sample ", clash->sample,
                                   " is both ", hal::in_quotes(classes.name(clash[0].class_index)),
                                   " and ", hal::in_quotes(classes.name(clash[1].class_index))));
}

}  // namespace

std::vector<std::string> convert_label_table(const fs::path& table, const hal::CubeHeader& image,
                                             const fs::path& output, std::string_view class_field) {
  ClassList classes(table);
  hal::CubeHeader shape = image;
  std::vector<PixelMark> marks =
      is_envi_roi_text(table) ? read_envi_roi_text(table, shape, classes)
                              : read_marks(open_pixel_table(table, class_field), image, classes);
  if (marks.empty()) hal::refuse_file(table, "has no labelled pixel");
  std::ranges::stable_sort(marks, {},
                           [](const PixelMark& mark) { return std::pair(mark.line, mark.sample); });
  if (shape.lines == 0) {
    shape.lines = std::size_t{marks.back().line} + 1;
    shape.format.samples = std::ranges::max(marks, {}, &PixelMark::sample).sample + 1;
  }
  if (image.lines == 0 && shape.pixels() > kMostPixels) {
    hal::refuse_file(table,
                     join_text("spans ", shape.pixels(), " pixels; the limit is ", kMostPixels));
  }
  const ClassNumbers numbers = classes.number();
  std::erase_if(marks,
                [&](const PixelMark& mark) { return numbers.labels[mark.class_index] == 0; });
  require_one_class_a_pixel(table, marks, classes, numbers.labels);

  const hal::GrowingFile data(hal::envi_paths(output).data);
  for (const PixelMark& mark : marks) {
    data.write((mark.line * shape.format.samples + mark.sample) * sizeof(Label),
               std::as_bytes(std::span(&numbers.labels[mark.class_index], 1)));
  }
  data.sync_at_size(shape.pixels() * sizeof(Label));
  hal::write_file(output, hal::format_envi_header(numbers.header_like(shape)));
  return numbers.warnings;
}

bool begins_with_pixel_of(const fs::path& table, const hal::CubeHeader& image,
                          std::string_view class_field) {
  std::optional<hal::CsvReader> rows = open_if_headed(table, pixel_columns(class_field));
  if (!rows) return false;
  const auto is_below = [&](Column column, std::size_t end) {
    return hal::parse_count(rows->text(column)).value_or(end) < end;
  };
  return !rows->next() || (is_below(kLine, image.lines) && is_below(kSample, image.format.samples));
}

std::optional<CoordinateTable> open_coordinate_table(const fs::path& table,
                                                     std::string_view class_field,
                                                     bool system_is_named) {
  using Axes = CoordinateTable::Axes;
  std::vector order{Axes::easting_northing, Axes::x_y};
  order.insert(system_is_named ? order.end() : order.begin(), Axes::longitude_latitude);
  for (const Axes axes : order) {
    if (auto rows = open_if_headed(table, coordinate_columns(axes, class_field)))
      return CoordinateTable{axes, std::move(*rows)};
  }
  return std::nullopt;
}

}  // namespace swathe::ground
