#include "ground/converters/gdal/labels.hpp"

#include "ground/converters/gdal/no_network.hpp"
#include "ground/converters/gdal/rasterize.hpp"
#include "ground/converters/gdal/warp.hpp"

namespace swathe::ground {

void lay_labels(const std::vector<std::string>& arguments) {
  follow_no_references();
  const LabelJob job = label_job_of(arguments);
  const Footprints image(job);
  if (job.kind == LabelJob::Kind::raster) return warp_labels(job, image);
  rasterize_labels(job, job.kind == LabelJob::Kind::table ? read_points(job) : read_layer(job),
                   image);
}

}  // namespace swathe::ground
