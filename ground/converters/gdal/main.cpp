// Usage: swathe-gdal import FILE OUT.hdr
//        swathe-gdal export ARGUMENTS...   (as write_geotiff gives them)

#include <cpl_conv.h>
#include <gdal_frmts.h>

#include "ground/converters/gdal/dataset.hpp"
#include "ground/formats/converter.hpp"
#include "kernels/core/require.hpp"

int main(int argc, char** argv) {
  using namespace swathe::ground;
  return converter_main(argc, argv, [](const std::vector<std::string>& arguments) {
    constexpr GIntBig kCacheBytes = 64 << 20;
    // No other driver, since some follow a file's references to other files or to the network.
    GDALRegister_GTiff();
    GDALRegister_ENVI();
    GDALSetCacheMax64(kCacheBytes);
    CPLSetErrorHandler(CPLQuietErrorHandler);
    if (arguments.size() == 3 && arguments[0] == "import")
      return import_geotiff(arguments[1], arguments[2]);
    swathe::kernels::require(!arguments.empty() && arguments[0] == "export",
                             "this program is for swathe to run");
    export_geotiff(geotiff_job_of(arguments));
  });
}
