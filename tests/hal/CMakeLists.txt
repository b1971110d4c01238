find_package(ZLIB REQUIRED)
swathe_tests(hal swathe::hal ZLIB::ZLIB)
# The program stands in for libnvidia-ml itself.
set_target_properties(hal_tests PROPERTIES ENABLE_EXPORTS ON)
