find_package(ZLIB REQUIRED)

swathe_library(pipeline PUBLIC swathe::kernels swathe::hal PRIVATE ZLIB::ZLIB)
swathe_proto(swathe_pipeline model/model.proto)
