#pragma once

#include <filesystem>

#include <hdf5.h>

namespace swathe::ground {

/// One of the HDF5 library's identifiers, which is negative after a failure.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id) : id_(id) {}
  ~Hdf5Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  Hdf5Id(const Hdf5Id&) = delete;
  Hdf5Id& operator=(const Hdf5Id&) = delete;

  hid_t get() const { return id_; }

 private:
  hid_t id_;
};

bool is_hdf5(const std::filesystem::path& path);

/// Refuses an HDF5 file that is damaged, or whose links or arrays lead to other files, which every
/// reader built on the library would follow.
void require_self_contained(const std::filesystem::path& path);

}  // namespace swathe::ground
