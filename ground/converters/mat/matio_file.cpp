#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include <matio.h>

#include "ground/converters/mat/integrity.hpp"
#include "ground/converters/mat/mat_file.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using hal::SampleType;

/// matio tells of some damage only to its log.
std::string& last_complaint() {
  static std::string complaint;
  return complaint;
}

void require_no_complaint(const fs::path& path, int status) {
  if (status == 0 && last_complaint().empty()) return;
  hal::refuse_file(
      path, "is truncated or damaged" + (last_complaint().empty() ? "" : ": " + last_complaint()));
}

std::optional<SampleType> type_of(const matvar_t& variable) {
  constexpr auto kTypes =
      std::to_array<std::pair<matio_classes, SampleType>>({{MAT_C_DOUBLE, SampleType::float64},
                                                           {MAT_C_SINGLE, SampleType::float32},
                                                           {MAT_C_INT8, SampleType::int16},
                                                           {MAT_C_UINT8, SampleType::uint8},
                                                           {MAT_C_INT16, SampleType::int16},
                                                           {MAT_C_UINT16, SampleType::uint16},
                                                           {MAT_C_INT32, SampleType::int32},
                                                           {MAT_C_UINT32, SampleType::uint32},
                                                           {MAT_C_INT64, SampleType::int64},
                                                           {MAT_C_UINT64, SampleType::uint64}});
  if (variable.isComplex != 0 || variable.rank < 2) return std::nullopt;
  for (const auto& [kind, type] : kTypes) {
    if (kind == variable.class_type) return type;
  }
  return std::nullopt;
}

void require_room_in_file(const fs::path& path, mat_t& file, const matvar_t& variable,
                          double values) {
  constexpr double kBestZipRatio = 1032;
  const double least_bytes = Mat_GetVersion(&file) == MAT_FT_MAT4
                                 ? values * static_cast<double>(Mat_SizeOf(variable.data_type))
                                 : values / kBestZipRatio;
  if (least_bytes <= static_cast<double>(fs::file_size(path))) return;
  hal::refuse_file(path, "is truncated: it cannot hold " + hal::format_number(values) + " values");
}

void read_slab(const fs::path& path, mat_t& file, matvar_t& variable, const Slab& slab,
               std::span<std::byte> bytes) {
  std::vector<int> start(variable.rank, 0);
  std::vector<int> stride(variable.rank, 1);
  std::vector<int> edge(variable.dims, variable.dims + variable.rank);
  start[slab.axis] = static_cast<int>(slab.first);
  edge[slab.axis] = static_cast<int>(slab.count);
  last_complaint().clear();
  require_no_complaint(path, Mat_VarReadData(&file, &variable, bytes.data(), start.data(),
                                             stride.data(), edge.data()));
  if (variable.class_type == MAT_C_INT8) widen_int8(bytes);
}

/// Adds an array, or the arrays in a single struct.
void add_matio_variable(ArrayFile& result, const std::shared_ptr<mat_t>& file,
                        const std::shared_ptr<matvar_t>& variable, const std::string& prefix) {
  if (variable->name == nullptr || variable->dims == nullptr) return;
  Array array{.name = prefix + variable->name,
              .shape = {variable->dims, variable->dims + variable->rank},
              .column_major = true};
  if (variable->class_type == MAT_C_STRUCT && array.size() == 1 && variable->data != nullptr &&
      std::ranges::count(prefix, '/') < kMostGroupDepth) {
    for (unsigned index = 0; index < Mat_VarGetNumberOfFields(variable.get()); ++index) {
      // The struct owns its fields.
      if (matvar_t* field = Mat_VarGetStructFieldByIndex(variable.get(), index, 0))
        add_matio_variable(result, file, {variable, field}, array.name + "/");
    }
  }
  const auto type = type_of(*variable);
  if (!type) return;
  array.type = *type;
  require_room_in_file(result.path, *file, *variable, array.size());
  array.read = [path = result.path, file, variable](const Slab& slab, std::span<std::byte> bytes) {
    read_slab(path, *file, *variable, slab, bytes);
  };
  result.add(std::move(array));
}

}  // namespace

ArrayFile read_with_matio(const fs::path& path) {
  Mat_LogInitFunc("swathe", [](int level, char* message) {
    if (level <= MATIO_LOG_LEVEL_WARNING && last_complaint().empty()) last_complaint() = message;
  });
  mat_t* const opened = Mat_Open(path.c_str(), MAT_ACC_RDONLY);
  if (opened == nullptr) hal::refuse_file(path, "is not a MATLAB file");
  const std::shared_ptr<mat_t> file(opened, Mat_Close);
  if (Mat_GetVersion(opened) == MAT_FT_MAT5) require_whole_elements(path);

  ArrayFile result{path};
  for (std::size_t count = 0; count < kMostArrays; ++count) {
    const std::shared_ptr<matvar_t> variable(Mat_VarReadNextInfo(opened), Mat_VarFree);
    if (!variable) break;
    add_matio_variable(result, file, variable, "");
  }
  if (result.arrays.empty()) require_no_complaint(path, 0);
  return result;
}

}  // namespace swathe::ground
