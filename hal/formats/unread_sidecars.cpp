#include "hal/formats/unread_sidecars.hpp"

#include <string>

#include <unistd.h>

#include "hal/formats/envi_place.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::hal {

void warn_of_unread_sidecars(CubeFile& cube) {
  namespace fs = std::filesystem;
  constexpr std::size_t kMostBytes = std::size_t{1} << 20U;
  const auto is_readable = [](const fs::path& path) {
    std::error_code missing;
    return fs::is_regular_file(path, missing) && access(path.c_str(), R_OK) == 0;
  };
  const auto warn = [&](const fs::path& sidecar, const char* what) {
    cube.warnings.push_back(printable(sidecar.filename().string()) + " has " + what +
                            ", but is not read beside an ENVI file; make a GeoTIFF of the data "
                            "file with gdal_translate, and give that");
  };
  if (const fs::path mask = cube.data_path.string() + ".msk"; is_readable(mask))
    warn(mask, "a mask");

  const fs::path sidecar = gdal_sidecar(cube.data_path);
  if (!is_readable(sidecar)) return;
  const std::string text = lower_case(InputFile(sidecar).beginning(kMostBytes));
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  if (!cube.header.no_data && has("<nodatavalue") && !has(">nan</nodatavalue>"))
    warn(sidecar, "a no-data value");
  if (cube.header.wavelengths_nm.empty() && (has("\"wavelength\"") || has("central_wavelength")))
    warn(sidecar, "wavelengths");
  if (cube.header.gains.empty() && has("<scale>") && !has("<scale>1</scale>"))
    warn(sidecar, "a scale");
  if (has("<colorinterp>alpha<")) warn(sidecar, "the mark of an alpha band");
}

}  // namespace swathe::hal
