#include <array>
#include <memory>
#include <optional>

#include "ground/converters/arrays/hdf5.hpp"
#include "ground/converters/mat/mat_file.hpp"
#include "hal/storage/file.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using hal::SampleType;

struct StoredType {
  SampleType type;
  hid_t in_memory;
};

std::optional<StoredType> stored_type_of(hid_t dataset) {
  const Hdf5Id stored(H5Dget_type(dataset));
  const Hdf5Id native(H5Tget_native_type(stored.get(), H5T_DIR_ASCEND));
  if (H5Tequal(native.get(), H5T_NATIVE_INT8) > 0)
    return StoredType{SampleType::int16, H5T_NATIVE_INT16};
  const auto types = std::to_array<StoredType>({{SampleType::uint8, H5T_NATIVE_UINT8},
                                                {SampleType::int16, H5T_NATIVE_INT16},
                                                {SampleType::uint16, H5T_NATIVE_UINT16},
                                                {SampleType::int32, H5T_NATIVE_INT32},
                                                {SampleType::uint32, H5T_NATIVE_UINT32},
                                                {SampleType::int64, H5T_NATIVE_INT64},
                                                {SampleType::uint64, H5T_NATIVE_UINT64},
                                                {SampleType::float32, H5T_NATIVE_FLOAT},
                                                {SampleType::float64, H5T_NATIVE_DOUBLE}});
  for (const StoredType& known : types) {
    if (H5Tequal(native.get(), known.in_memory) > 0) return known;
  }
  return std::nullopt;
}

/// MATLAB also stores text, objects and the sizes of empty arrays as whole numbers.
bool holds_numbers(hid_t dataset) {
  constexpr int kLogical = 1;
  const Hdf5Id decoding(H5Aopen(dataset, "MATLAB_int_decode", H5P_DEFAULT));
  int meaning = kLogical;
  if (decoding.get() >= 0 &&
      H5Sget_simple_extent_npoints(Hdf5Id(H5Aget_space(decoding.get())).get()) == 1) {
    H5Aread(decoding.get(), H5T_NATIVE_INT, &meaning);
  }
  return meaning == kLogical && H5Aexists(dataset, "MATLAB_empty") <= 0 &&
         H5Aexists(dataset, "MATLAB_object_decode") <= 0;
}

std::optional<Array> array_at(const fs::path& path, hid_t file, const std::string& name) {
  const auto dataset = std::make_shared<Hdf5Id>(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
  if (dataset->get() < 0 || !holds_numbers(dataset->get())) return std::nullopt;
  const auto type = stored_type_of(dataset->get());
  std::vector<hsize_t> sizes(H5S_MAX_RANK);
  const int rank =
      H5Sget_simple_extent_dims(Hdf5Id(H5Dget_space(dataset->get())).get(), sizes.data(), nullptr);
  if (!type || rank < 1) return std::nullopt;
  sizes.resize(rank);

  // HDF5 lists the slowest axis first, and MATLAB the fastest.
  Array array{.name = name,
              .shape = {sizes.rbegin(), sizes.rend()},
              .column_major = true,
              .type = type->type};
  array.read = [path, dataset, sizes, in_memory = type->in_memory](const Slab& slab,
                                                                   std::span<std::byte> bytes) {
    std::vector<hsize_t> start(sizes.size());
    std::vector<hsize_t> count = sizes;
    start[sizes.size() - 1 - slab.axis] = slab.first;
    count[sizes.size() - 1 - slab.axis] = slab.count;
    const Hdf5Id stored(H5Dget_space(dataset->get()));
    const Hdf5Id wanted(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
    if (H5Sselect_hyperslab(stored.get(), H5S_SELECT_SET, start.data(), nullptr, count.data(),
                            nullptr) < 0 ||
        H5Dread(dataset->get(), in_memory, wanted.get(), stored.get(), H5P_DEFAULT, bytes.data()) <
            0) {
      hal::refuse_file(path, "is truncated or damaged");
    }
  };
  return array;
}

}  // namespace

ArrayFile read_version_73(const fs::path& path) {
  require_self_contained(path);
  const Hdf5Id file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  std::vector<std::string> names;
  const auto visit = [](hid_t /*group*/, const char* name, const H5L_info_t* /*link*/, void* list) {
    // Cells and objects keep their contents under #refs# and #subsystem#.
    if (name[0] != '#') static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  H5Lvisit(file.get(), H5_INDEX_NAME, H5_ITER_INC, visit, &names);

  ArrayFile result{path};
  for (const std::string& name : names) {
    if (auto array = array_at(path, file.get(), name)) result.add(std::move(*array));
  }
  return result;
}

}  // namespace swathe::ground
