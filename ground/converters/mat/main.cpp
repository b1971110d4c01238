// Usage: swathe-mat FILE OUT.hdr VARIABLE cube|map
// Writes a MATLAB array of lines x samples x bands as ENVI. VARIABLE may be empty.

#include <algorithm>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>

#include <matio.h>

#include "ground/converters/mat/integrity.hpp"
#include "ground/formats/converter.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/formats/samples.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using hal::SampleType;
using kernels::join_text;
using Variable = std::shared_ptr<matvar_t>;

/// MATLAB stores columns, so this much of an array is read at a time, for all its lines' sake.
constexpr std::size_t kSlabBytes = std::size_t{512} << 20U;
constexpr std::size_t kMostVariables = 1024;
constexpr std::uint64_t kBestZipRatio = 1032;

/// matio tells of some damage only to its log.
std::string& last_complaint() {
  static std::string complaint;
  return complaint;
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
  if (variable.isComplex != 0 || variable.rank < 2 || variable.rank > 3) return std::nullopt;
  for (const auto& [kind, type] : kTypes) {
    if (kind == variable.class_type) return type;
  }
  return std::nullopt;
}

std::string names_of(const std::vector<Variable>& variables) {
  std::string names;
  for (const Variable& variable : variables) {
    names.append(names.empty() ? "" : ", ").append(hal::in_quotes(variable->name));
  }
  return names.empty() ? "none" : names.substr(0, 400);
}

class MatFile {
 public:
  explicit MatFile(fs::path path)
      : path_(std::move(path)), file_(Mat_Open(path_.c_str(), MAT_ACC_RDONLY), Mat_Close) {
    if (!file_) hal::refuse_file(path_, "is not a MATLAB file");
    if (Mat_GetVersion(file_.get()) == MAT_FT_MAT5) require_whole_elements(path_);
    for (std::size_t count = 0; count < kMostVariables; ++count) {
      const Variable variable(Mat_VarReadNextInfo(file_.get()), Mat_VarFree);
      if (!variable) break;
      if (variable->name != nullptr && type_of(*variable)) arrays_.push_back(variable);
    }
    if (arrays_.empty()) require_no_complaint(0);
  }

  Variable choose(const std::string& name, int best_rank) const {
    std::vector<Variable> choices = arrays_;
    const auto prefer = [&](const auto& passes) {
      if (std::ranges::any_of(choices, passes)) std::erase_if(choices, std::not_fn(passes));
    };
    if (!name.empty()) std::erase_if(choices, [&](const Variable& v) { return v->name != name; });
    prefer([](const Variable& v) { return v->rank == 3 || (v->dims[0] > 1 && v->dims[1] > 1); });
    prefer([&](const Variable& v) { return v->rank == best_rank; });
    if (choices.size() == 1) return choices[0];
    if (choices.empty()) {
      hal::refuse_file(path_, join_text("has no real array of 2 or 3 dimensions",
                                        name.empty() ? ""
                                                     : join_text(" named ", hal::in_quotes(name),
                                                                 ", but has ", names_of(arrays_))));
    }
    hal::refuse_file(path_, join_text("has the arrays ", names_of(choices), "; name one, as in ",
                                      path_.filename().string(), ":", choices[0]->name));
  }

  void convert(matvar_t& array, const fs::path& output) {
    hal::CubeHeader header{
        .lines = array.dims[0],
        .format = {array.dims[1], array.rank == 3 ? array.dims[2] : 1, *type_of(array)}};
    require_room_for(header, path_, output);
    const std::size_t values = header.lines * header.format.values();
    const mat_ft version = Mat_GetVersion(file_.get());
    const std::size_t least_bytes =
        version == MAT_FT_MAT4 ? values * Mat_SizeOf(array.data_type) : values / kBestZipRatio;
    if (header.lines > INT32_MAX ||
        (version != MAT_FT_MAT73 && least_bytes > fs::file_size(path_))) {
      hal::refuse_file(path_, join_text("is truncated: it cannot hold ", values, " values"));
    }
    add_wavelengths(header);

    hal::EnviWriter writer(output, header);
    const std::size_t step = std::max<std::size_t>(kSlabBytes / header.format.line_bytes(), 1);
    for (std::size_t first = 0; first < header.lines; first += step) {
      const std::size_t lines = std::min(step, header.lines - first);
      write_slab(read(array, first, lines), lines, header.format, writer);
    }
    writer.commit();
  }

 private:
  void require_no_complaint(int status) const {
    if (status == 0 && last_complaint().empty()) return;
    hal::refuse_file(path_, "is truncated or damaged" +
                                (last_complaint().empty() ? "" : ": " + last_complaint()));
  }

  /// Some lines, as columns, with int8 widened.
  std::vector<std::byte> read(matvar_t& array, std::size_t first, std::size_t lines) {
    std::array<int, 3> start{int(first), 0, 0};
    std::array<int, 3> stride{1, 1, 1};
    std::array<int, 3> edge{int(lines), int(array.dims[1]),
                            array.rank == 3 ? int(array.dims[2]) : 1};
    const std::size_t values = lines * edge[1] * edge[2];
    std::vector<std::byte> bytes(values * sample_bytes(*type_of(array)));
    last_complaint().clear();
    require_no_complaint(Mat_VarReadData(file_.get(), &array, bytes.data(), start.data(),
                                         stride.data(), edge.data()));
    for (std::size_t i = array.class_type == MAT_C_INT8 ? values : 0; i-- > 0;) {
      bytes[2 * i + 1] = bytes[i] >= std::byte{0x80} ? std::byte{0xFF} : std::byte{0};
      bytes[2 * i] = bytes[i];
    }
    return bytes;
  }

  static void write_slab(const std::vector<std::byte>& columns, std::size_t lines,
                         const hal::LineFormat& format, hal::EnviWriter& writer) {
    const std::size_t size = sample_bytes(format.type);
    std::vector<std::byte> bytes(format.line_bytes());
    for (std::size_t line = 0; line < lines; ++line) {
      for (std::size_t i = 0; i < format.values(); ++i) {
        std::memcpy(&bytes[i * size], &columns[(i * lines + line) * size], size);
      }
      writer.write(bytes);
    }
  }

  /// Leaves their units for the header's reader to tell.
  void add_wavelengths(hal::CubeHeader& header) {
    for (const Variable& list : arrays_) {
      const std::string name = hal::lower_case(list->name);
      if (!name.starts_with("wavelength") && name != "wl" && name != "lambda") continue;
      const std::size_t bands = header.format.bands;
      if (list->rank != 2 || std::min(list->dims[0], list->dims[1]) != 1 ||
          std::max(list->dims[0], list->dims[1]) != bands)
        continue;
      std::vector<double> values(bands);
      hal::decode_line({1, bands, *type_of(*list)}, read(*list, 0, list->dims[0]), {}, values);
      std::string text;
      for (const double value : values)
        text.append(text.empty() ? "{" : ", ").append(hal::format_number(value));
      header.other_fields["wavelength"] = text + "}";
    }
  }

  fs::path path_;
  std::unique_ptr<mat_t, decltype(&Mat_Close)> file_;
  std::vector<Variable> arrays_;
};

}  // namespace
}  // namespace swathe::ground

int main(int argc, char** argv) {
  using namespace swathe::ground;
  return converter_main(argc, argv, [](const std::vector<std::string>& arguments) {
    swathe::kernels::require(arguments.size() == 4, "this program is for swathe to run");
    Mat_LogInitFunc("swathe", [](int level, char* message) {
      if (level <= MATIO_LOG_LEVEL_WARNING && last_complaint().empty()) last_complaint() = message;
    });
    MatFile file(arguments[0]);
    file.convert(*file.choose(arguments[2], arguments[3] == "map" ? 2 : 3), arguments[1]);
  });
}
