#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "hal/storage/file.hpp"

namespace swathe::hal {

/// A kind of file that is neither ENVI nor .npy.
struct ForeignFormat {
  /// The ground reads all but `unreadable`.
  enum class Kind : std::uint8_t { tiff, png, matlab, netcdf, hdf5, npz, unreadable };

  Kind kind = Kind::unreadable;
  std::string_view name;    ///< Such as "a JPEG picture".
  std::string_view advice;  ///< What to do where it cannot be read.
};

/// Tells a format by the file's first bytes and its extension. Raw data can begin with any bytes at
/// all, so beside an ENVI header both must agree.
std::optional<ForeignFormat> foreign_format(const InputFile& file);

}  // namespace swathe::hal
