find_package(ZLIB REQUIRED)

swathe_library(hal PRIVATE ZLIB::ZLIB)
