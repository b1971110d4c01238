// Usage: swathe-gdal image FILE OUT.hdr cube|map
//        swathe-gdal product|numpy FILE OUT.hdr VARIABLE AXES cube|map
//        swathe-gdal locate POINTS.hdr OUT
//        swathe-gdal underlay FILE OUT.png BOUNDS
//        swathe-gdal labels ARGUMENTS...   (as run_label_job gives them)
//        swathe-gdal mosaic ARGUMENTS...   (as run_mosaic gives them)
//        swathe-gdal export ARGUMENTS...   (as write_geotiff gives them)

#include <cpl_conv.h>
#include <gdal_frmts.h>

#include "ground/converters/gdal/dataset.hpp"
#include "ground/converters/gdal/georeference.hpp"
#include "ground/converters/gdal/import.hpp"
#include "ground/converters/gdal/labels.hpp"
#include "ground/converters/gdal/mosaic.hpp"
#include "ground/converters/gdal/no_network.hpp"
#include "ground/converters/gdal/underlay.hpp"
#include "ground/formats/converter.hpp"
#include "kernels/core/require.hpp"

int main(int argc, char** argv) {
  using namespace swathe::ground;
  return converter_main(argc, argv, [](const std::vector<std::string>& arguments) {
    constexpr GIntBig kCacheBytes = 64 << 20;
    forbid_network();
    // Each job adds only the drivers that it needs, since some follow a file's references to
    // others.
    GDALRegister_GTiff();
    GDALRegister_ENVI();
    GDALSetCacheMax64(kCacheBytes);
    CPLSetErrorHandler(CPLQuietErrorHandler);
    const std::string job = arguments.empty() ? "" : arguments[0];
    if (job == "image" && arguments.size() == 4)
      return import_image(arguments[1], arguments[2], arguments[3] == "map");
    if (job == "product") return import_product(array_request_of(std::span(arguments).subspan(1)));
    if (job == "numpy") return import_numpy(array_request_of(std::span(arguments).subspan(1)));
    if (job == "locate" && arguments.size() == 3) return locate_points(arguments[1], arguments[2]);
    if (job == "underlay" && arguments.size() == 4)
      return make_underlay(arguments[1], arguments[2], arguments[3]);
    if (job == "labels") return lay_labels(arguments);
    if (job == "mosaic") return make_mosaic(mosaic_job_of(arguments));
    swathe::kernels::require(job == "export", "this program is for swathe to run");
    export_geotiff(geotiff_job_of(arguments));
  });
}
