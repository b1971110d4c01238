find_package(ZLIB REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

swathe_library(wire PUBLIC swathe::kernels swathe::hal PRIVATE ZLIB::ZLIB ${ZSTD_LIBRARY})
swathe_proto(swathe_wire wire.proto)
