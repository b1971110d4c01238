find_package(ZLIB REQUIRED)
swathe_tests(hal swathe::hal ZLIB::ZLIB)
