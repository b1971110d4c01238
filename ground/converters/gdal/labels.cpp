#include "ground/converters/gdal/labels.hpp"

#include <cstdlib>

#include <cpl_conv.h>
#include <cpl_http.h>

#include "ground/converters/gdal/rasterize.hpp"
#include "ground/converters/gdal/warp.hpp"

namespace swathe::ground {
namespace {

CPLHTTPResult* refuse_to_fetch(const char* /*url*/, CSLConstList /*options*/,
                               GDALProgressFunc /*progress*/, void* /*progress_data*/,
                               CPLHTTPFetchWriteFunc /*write*/, void* /*write_data*/,
                               void* /*user_data*/) {
  auto* result = static_cast<CPLHTTPResult*>(CPLCalloc(1, sizeof(CPLHTTPResult)));
  result->nStatus = 1;
  result->pszErrBuf = CPLStrdup("Swathe does not use the network");
  return result;
}

/// GeoJSON can link to its coordinate system, a system can name a grid to download, and
/// SpatiaLite would let a GeoPackage's tables stand for other files.
void follow_no_references() {
  CPLHTTPSetFetchCallback(refuse_to_fetch, nullptr);
  CPLSetConfigOption("CPL_VSIL_CURL_ALLOWED_FILENAME", "none");
  CPLSetConfigOption("SPATIALITE_LOAD", "NO");
  setenv("PROJ_NETWORK", "OFF", 1);
}

}  // namespace

void lay_labels(const std::vector<std::string>& arguments) {
  follow_no_references();
  const LabelJob job = label_job_of(arguments);
  const Footprints image(job);
  if (job.kind == LabelJob::Kind::raster) return warp_labels(job, image);
  rasterize_labels(job, job.kind == LabelJob::Kind::table ? read_points(job) : read_layer(job),
                   image);
}

}  // namespace swathe::ground
