#pragma once

#include <filesystem>
#include <memory>

#include <gdal.h>

#include "ground/geo/geotiff.hpp"
#include "hal/formats/cube_header.hpp"

namespace swathe::ground {

struct CloseDataset {
  void operator()(GDALDatasetH dataset) const { GDALClose(dataset); }
};
using Dataset = std::unique_ptr<void, CloseDataset>;

/// Gives `dataset` the place on the map that ENVI's fields describe. False if they describe none.
bool set_georeference(GDALDatasetH dataset, const hal::Georeference& georeference);
hal::Georeference georeference_of(GDALDatasetH dataset);

void export_geotiff(const GeotiffJob& job);

}  // namespace swathe::ground
