// NetCDF and HDF5 files, through GDAL's multidimensional interface.

#include <algorithm>
#include <array>

#include <gdal_frmts.h>
#include <gdal_priv.h>

#include "ground/converters/arrays/hdf5.hpp"
#include "ground/converters/gdal/conventions.hpp"
#include "ground/converters/gdal/dataset.hpp"
#include "ground/converters/gdal/grid_coordinates.hpp"
#include "ground/converters/gdal/import.hpp"
#include "ground/converters/gdal/prisma.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using Variable = std::shared_ptr<GDALMDArray>;

/// Without it GDAL hides coordinate variables, and the attributes for scale, units and no data.
constexpr std::array<const char*, 2> kShowAll{"SHOW_ALL=YES", nullptr};

Attributes attributes_of(const GDALIHasAttribute& owner) {
  Attributes attributes;
  for (const auto& stored : owner.GetAttributes(kShowAll.data())) {
    if (stored->GetTotalElementsCount() > hal::kMostBands) continue;
    Attribute& attribute = attributes[stored->GetName()];
    if (stored->GetDataType().GetClass() == GEDTC_NUMERIC) {
      attribute.numbers = stored->ReadAsDoubleArray();
    } else if (stored->GetDataType().GetClass() == GEDTC_STRING) {
      const char* text = stored->ReadAsString();
      attribute.text = text == nullptr ? "" : text;
    }
  }
  return attributes;
}

class Product {
 public:
  explicit Product(const fs::path& path) : file_{path} {
    const bool has_hdf5 = is_hdf5(path);
    if (has_hdf5) require_self_contained(path);
    for (const char* driver : {"netCDF", "HDF5"}) {
      const std::array<const char*, 2> drivers{driver, nullptr};
      if (dataset_) break;
      dataset_.reset(GDALOpenEx(local_name(path).c_str(), GDAL_OF_MULTIDIM_RASTER, drivers.data(),
                                nullptr, nullptr));
      is_netcdf_ = driver == std::string_view("netCDF");
    }
    const auto root = dataset_ ? GDALDataset::FromHandle(dataset_.get())->GetRootGroup() : nullptr;
    if (!root) {
      hal::refuse_file(path,
                       std::string("is not a whole NetCDF or HDF5 file. ") + CPLGetLastErrorMsg());
    }
    file_.attributes = attributes_of(*root);
    add_group(*root, "", 0);
    note_system(file_.attributes);
    if (!has_hdf5) require_room_for_arrays();
  }

  const ArrayFile& file() const { return file_; }

  void place(ArrayCube& cube) const {
    const CubePart& part = cube.parts.front();
    // NEON keeps ENVI's own fields, as text beside the cube.
    const std::string fields = part.array.group() + "Metadata/Coordinate_System/";
    cube.header.georeference = {text_named(fields + "Map_Info"),
                                text_named(fields + "Coordinate_System_String")};
    if (cube.header.georeference.map_info.empty()) place_grid(file_, system_of(part.array), cube);
  }

 private:
  void add_group(const GDALGroup& group, const std::string& prefix, int depth) {
    if (depth > kMostGroupDepth || ++groups_ > kMostArrays) {
      hal::refuse_file(file_.path, "has more than " + std::to_string(kMostArrays) +
                                       " groups, or groups over " +
                                       std::to_string(kMostGroupDepth) + " deep");
    }
    for (const std::string& name : group.GetMDArrayNames(kShowAll.data())) {
      if (const Variable variable = group.OpenMDArray(name)) add_variable(prefix + name, variable);
    }
    for (const std::string& name : group.GetGroupNames()) {
      if (const auto inner = group.OpenGroup(name))
        add_group(*inner, prefix + name + "/", depth + 1);
    }
  }

  void add_variable(const std::string& name, const Variable& variable) {
    Array array{.name = name, .attributes = attributes_of(*variable)};
    note_system(array.attributes);
    if (variable->GetDataType().GetClass() == GEDTC_STRING) texts_[name] = variable;
    const auto type = read_type_of(variable->GetDataType().GetNumericDataType());
    if (!type) return;
    array.type = type->type;
    for (const auto& dimension : variable->GetDimensions()) {
      array.shape.push_back(dimension->GetSize());
      array.axis_names.push_back(dimension->GetName());
    }
    // These are the names that the libraries make up.
    if (std::ranges::all_of(array.axis_names, [](const std::string& axis) {
          return axis.starts_with("dim") || axis.starts_with("phony_dim");
        })) {
      array.axis_names.clear();
    }
    array.read = [path = file_.path, variable, shape = array.shape, wanted = type->gdal_type](
                     const Slab& slab, std::span<std::byte> bytes) {
      std::vector<GUInt64> start(shape.size());
      std::vector<std::size_t> count = shape;
      if (!shape.empty()) {
        start[slab.axis] = slab.first;
        count[slab.axis] = slab.count;
      }
      if (!variable->Read(start.data(), count.data(), nullptr, nullptr,
                          GDALExtendedDataType::Create(wanted), bytes.data())) {
        hal::refuse_file(path, std::string("is truncated or damaged, or compressed by a filter "
                                           "that HDF5 lacks. ") +
                                   CPLGetLastErrorMsg());
      }
    };
    follow_conventions(array, *variable, is_netcdf_);
    variables_[name] = variable;
    file_.add(std::move(array));
  }

  std::string text_named(const std::string& name) const {
    const auto found = texts_.find(name);
    if (found == texts_.end() || found->second->GetTotalElementsCount() != 1) return {};
    const GDALMDArray& variable = *found->second;
    const std::vector<GUInt64> start(variable.GetDimensionCount());
    const std::vector<std::size_t> count(start.size(), 1);
    char* text = nullptr;
    variable.Read(start.data(), count.data(), nullptr, nullptr, variable.GetDataType(),
                  static_cast<void*>(&text));
    const std::unique_ptr<char, decltype(&VSIFree)> owner(text, VSIFree);
    return text == nullptr ? "" : text;
  }

  void note_system(const Attributes& attributes) {
    for (const char* name : {"crs_wkt", "spatial_ref"}) {
      if (wkt_.empty() && attributes.contains(name)) wkt_ = attributes.at(name).text;
    }
  }

  /// The library reads what is missing of a classic NetCDF file as zeros.
  void require_room_for_arrays() const {
    double bytes = 0;
    for (const Array& array : file_.arrays) {
      // GDAL gives signed bytes, which suit a map but hardly a cube, as int16.
      const bool may_be_bytes = array.type == hal::SampleType::int16 && array.long_axes() < 3;
      bytes += array.size() * (may_be_bytes ? 1 : double(sample_bytes(array.type)));
    }
    if (bytes <= double(fs::file_size(file_.path))) return;
    hal::refuse_file(file_.path,
                     "is truncated: its arrays need " + hal::format_number(bytes) + " bytes");
  }

  OGRSpatialReference system_of(const Array& array) const {
    if (const auto stated = variables_.at(array.name)->GetSpatialRef()) return *stated;
    OGRSpatialReference system;
    if (!wkt_.empty()) system.importFromWkt(wkt_.c_str());
    return system;
  }

  Dataset dataset_;
  bool is_netcdf_ = false;
  ArrayFile file_;
  std::map<std::string, Variable> variables_;
  std::map<std::string, Variable> texts_;
  std::string wkt_;
  std::size_t groups_ = 0;
};

}  // namespace

void import_product(const ArrayRequest& request) {
  GDALRegister_netCDF();
  GDALRegister_HDF5();
  const Product product(request.file);
  std::optional<ArrayCube> cube = prisma_cube(product.file(), request);
  if (!cube) {
    cube = select_cube(product.file(), request);
    product.place(*cube);
  }
  write_cube(*cube, request.file, request.output);
}

}  // namespace swathe::ground
