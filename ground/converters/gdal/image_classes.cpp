#include "ground/converters/gdal/image_classes.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "ground/converters/arrays/array.hpp"
#include "ground/maps/labels.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

Legend categories_of(GDALRasterBandH band) {
  Legend classes;
  for (char** name = GDALGetRasterCategoryNames(band); name != nullptr && *name != nullptr; ++name)
    classes.push_back({*name});
  return classes;
}

Legend classes_in_metadata(GDALRasterBandH band) {
  Legend classes;
  while (const char* name = GDALGetMetadataItem(
             band, ("CLASS_" + std::to_string(classes.size())).c_str(), nullptr)) {
    classes.push_back({name});
  }
  return classes;
}

/// ArcGIS leaves the columns' usage generic, so their headings count too.
std::optional<int> attribute_column(GDALRasterAttributeTableH table, GDALRATFieldUsage usage,
                                    std::string_view headings) {
  std::optional<int> by_heading;
  for (int column = 0; column < GDALRATGetColumnCount(table); ++column) {
    if ((GDALRATGetTypeOfCol(table, column) == GFT_String) != (usage == GFU_Name)) continue;
    if (GDALRATGetUsageOfCol(table, column) == usage) return column;
    if (!by_heading && is_one_of(hal::lower_case(GDALRATGetNameOfCol(table, column)), headings))
      by_heading = column;
  }
  return by_heading;
}

Legend classes_in_attribute_table(GDALRasterBandH band) {
  GDALRasterAttributeTableH table = GDALGetDefaultRAT(band);
  if (table == nullptr) return {};
  const auto names =
      attribute_column(table, GFU_Name, "class class_name class_names classname name label");
  const auto values = attribute_column(table, GFU_MinMax, "value");
  // Without values, each row is a label, unless the rows are ranges.
  double first = 0;
  double step = 1;
  GDALRATGetLinearBinning(table, &first, &step);
  if (!names || (!values && (step != 1 || GDALRATGetColOfUsage(table, GFU_Min) >= 0))) return {};

  Legend classes;
  for (int row = 0; row < GDALRATGetRowCount(table); ++row) {
    const double value = values ? GDALRATGetValueAsDouble(table, row, *values) : first + row;
    if (!(value >= 0 && value < kernels::kUnknown)) continue;
    const auto label = static_cast<std::size_t>(value);
    classes.resize(std::max(classes.size(), label + 1));
    classes[label].name = GDALRATGetValueAsString(table, row, *names);
  }
  return classes;
}

}  // namespace

std::vector<hal::ClassEntry> classes_of_band(GDALRasterBandH band) {
  Legend classes = categories_of(band);
  if (classes.empty()) classes = classes_in_metadata(band);
  if (classes.empty()) classes = classes_in_attribute_table(band);
  GDALColorTableH colors = GDALGetRasterColorTable(band);
  for (std::size_t label = 0; colors != nullptr && label < classes.size(); ++label) {
    const GDALColorEntry* color = GDALGetColorEntry(colors, static_cast<int>(label));
    if (color == nullptr) break;
    classes[label].rgb = {
        {std::uint8_t(color->c1), std::uint8_t(color->c2), std::uint8_t(color->c3)}};
  }
  return classes;
}

}  // namespace swathe::ground
