#pragma once

#include <filesystem>
#include <optional>

#include <gdal.h>

#include "ground/converters/arrays/selection.hpp"

// Each import writes a file as ENVI, and its warnings to standard output.
namespace swathe::ground {

/// A TIFF or PNG file.
void import_image(const std::filesystem::path& file, const std::filesystem::path& output,
                  bool wants_map);

/// A NetCDF or HDF5 file.
void import_product(const ArrayRequest& request);

/// A .npz or .npy file.
void import_numpy(const ArrayRequest& request);

struct ReadType {
  hal::SampleType type;
  GDALDataType gdal_type;
};

/// What GDAL's values of this type are read as. Nothing for complex ones.
std::optional<ReadType> read_type_of(GDALDataType stored);

/// In this form a name cannot be taken for an address or for one of GDAL's virtual files.
inline std::filesystem::path local_name(const std::filesystem::path& file) {
  return "/." / std::filesystem::absolute(file).relative_path();
}

}  // namespace swathe::ground
