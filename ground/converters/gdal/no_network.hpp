#pragma once

namespace swathe::ground {

/// Has the kernel deny this process every socket. GDAL and the libraries under it follow addresses
/// that they find in files, and have no one switch against that.
void forbid_network();

/// GeoJSON can link to its coordinate system, a system can name a grid to download, and
/// SpatiaLite would let a GeoPackage's tables stand for other files.
void follow_no_references();

}  // namespace swathe::ground
