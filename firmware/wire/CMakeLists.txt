find_package(ZLIB REQUIRED)

swathe_library(wire PRIVATE ZLIB::ZLIB)
swathe_proto(swathe_wire wire.proto)
