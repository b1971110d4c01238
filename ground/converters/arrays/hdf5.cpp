#include "ground/converters/arrays/hdf5.hpp"

#include <string>

#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {
namespace {

bool leads_outside(hid_t group, const char* name, H5L_type_t link) {
  if (link != H5L_TYPE_HARD) return link != H5L_TYPE_SOFT;
  const Hdf5Id object(H5Oopen(group, name, H5P_DEFAULT));
  if (H5Iget_type(object.get()) != H5I_DATASET) return false;
  const Hdf5Id properties(H5Dget_create_plist(object.get()));
  return H5Pget_layout(properties.get()) == H5D_VIRTUAL ||
         H5Pget_external_count(properties.get()) > 0;
}

}  // namespace

bool is_hdf5(const std::filesystem::path& path) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // The library would print each failure.
  return H5Fis_hdf5(path.c_str()) > 0;
}

void require_self_contained(const std::filesystem::path& path) {
  const Hdf5Id file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  std::string culprit;
  const auto visit = [](hid_t group, const char* name, const H5L_info_t* link, void* found) {
    if (!leads_outside(group, name, link->type)) return 0;
    *static_cast<std::string*>(found) = name;
    return 1;
  };
  const herr_t status = H5Lvisit(file.get(), H5_INDEX_NAME, H5_ITER_NATIVE, visit, &culprit);
  if (status < 0) hal::refuse_file(path, "is truncated or damaged, or is still being written");
  if (status > 0) {
    hal::refuse_file(path, "keeps " + hal::in_quotes(culprit) +
                               " in another HDF5 or raw file, which is not followed; name that "
                               "file, or save the array in this one");
  }
}

}  // namespace swathe::ground
