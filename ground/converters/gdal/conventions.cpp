#include "ground/converters/gdal/conventions.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

using hal::SampleType;

/// Classic NetCDF has no unsigned 16-bit type, and marks such values with an attribute.
void take_as_unsigned_if_marked(Array& array) {
  const auto mark = array.attributes.find("_Unsigned");
  if (array.type != SampleType::int16 || mark == array.attributes.end() ||
      hal::lower_case(mark->second.text) != "true")
    return;
  array.type = SampleType::uint16;
  for (const char* name :
       {"_FillValue", "missing_value", "valid_range", "valid_min", "valid_max"}) {
    for (double& value : array.attributes[name].numbers) value += value < 0 ? 65536 : 0;
  }
}

std::optional<double> first_number(const Array& array, const char* name) {
  const auto numbers = numbers_of(array.attributes, name);
  return numbers.empty() ? std::nullopt : std::optional(numbers[0]);
}

std::optional<double> stated_fill(const Array& array) {
  for (const char* name : kNoDataAttributes) {
    if (const auto fill = first_number(array, name)) return fill;
  }
  return {};
}

/// What the library writes where a masked array states no fill value. Bytes have none, and that of
/// floats is too large to be taken for data.
std::optional<double> default_fill(SampleType type) {
  if (type == SampleType::int16) return -32767;
  if (type == SampleType::uint16) return 65535;
  if (type == SampleType::int32) return -2147483647;
  if (type == SampleType::uint32) return 4294967295;
  return {};
}

struct ValidRange {
  double least = -HUGE_VAL;
  double most = HUGE_VAL;
};

/// In stored units. The limits of packed integers are in unpacked units if they are floats.
ValidRange valid_range(const Array& array, const GDALMDArray& variable) {
  const auto is_float = [](const GDALExtendedDataType& type) {
    return GDALDataTypeIsFloating(type.GetNumericDataType()) != 0;
  };
  const double scale = first_number(array, "scale_factor").value_or(1);
  const double offset = first_number(array, "add_offset").value_or(0);
  ValidRange range;
  bool is_reversed = false;
  const auto take = [&](const char* name, std::size_t index, double& limit) {
    const auto numbers = numbers_of(array.attributes, name);
    const auto stored = index < numbers.size() ? variable.GetAttribute(name) : nullptr;
    if (!stored) return;
    limit = numbers[index];
    if (!is_float(stored->GetDataType()) || is_float(variable.GetDataType())) return;
    limit = std::round((limit - offset) / scale);
    is_reversed = scale < 0;
  };
  take("valid_min", 0, range.least);
  take("valid_max", 0, range.most);
  take("valid_range", 0, range.least);
  take("valid_range", 1, range.most);
  if (!is_reversed) return range;
  return {std::isinf(range.most) ? -HUGE_VAL : range.most,
          std::isinf(range.least) ? HUGE_VAL : range.least};
}

/// Without a stated fill value, one outside the range is chosen, if the type has any.
template <class T>
void mask_outside(Array& array, ValidRange range) {
  using Limits = std::numeric_limits<T>;
  std::optional<double> fill = stated_fill(array);
  if (Limits::has_quiet_NaN) {
    fill = NAN;
  } else if (!fill || !(*fill >= double(Limits::lowest()) && *fill <= double(Limits::max()))) {
    if (range.least <= double(Limits::lowest()) && range.most >= double(Limits::max())) return;
    fill = range.most < double(Limits::max()) ? Limits::max() : Limits::lowest();
    array.attributes["_FillValue"].numbers = {*fill};
  }
  array.read = [read = std::move(array.read), range, empty = static_cast<T>(*fill)](
                   const Slab& slab, std::span<std::byte> bytes) {
    read(slab, bytes);
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(T)) {
      T value;
      std::memcpy(&value, &bytes[at], sizeof(T));
      if (value < range.least || value > range.most) std::memcpy(&bytes[at], &empty, sizeof(T));
    }
  };
}

}  // namespace

void follow_conventions(Array& array, const GDALMDArray& variable, bool has_default_fill) {
  take_as_unsigned_if_marked(array);
  if (array.long_axes() < 2) return;
  if (const auto fill = default_fill(array.type); fill && has_default_fill && !stated_fill(array)) {
    array.attributes["_FillValue"].numbers = {*fill};
  }
  const ValidRange range = valid_range(array, variable);
  if (std::isinf(range.least) && std::isinf(range.most)) return;
  switch (array.type) {
    case SampleType::uint8:
      return mask_outside<std::uint8_t>(array, range);
    case SampleType::int16:
      return mask_outside<std::int16_t>(array, range);
    case SampleType::uint16:
      return mask_outside<std::uint16_t>(array, range);
    case SampleType::int32:
      return mask_outside<std::int32_t>(array, range);
    case SampleType::uint32:
      return mask_outside<std::uint32_t>(array, range);
    case SampleType::float32:
      return mask_outside<float>(array, range);
    case SampleType::float64:
      return mask_outside<double>(array, range);
    default:
      return;
  }
}

}  // namespace swathe::ground
