find_package(ZLIB REQUIRED)

swathe_library(pipeline PUBLIC swathe::wire PRIVATE ZLIB::ZLIB)
swathe_proto(swathe_pipeline model/model.proto)
