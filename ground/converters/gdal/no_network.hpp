#pragma once

namespace swathe::ground {

/// Has the kernel deny this process every socket. GDAL and the libraries under it follow addresses
/// that they find in files, and have no one switch against that.
void forbid_network();

}  // namespace swathe::ground
