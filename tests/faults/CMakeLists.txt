add_executable(faulty_swathed faulty_swathed.cpp)
target_link_libraries(faulty_swathed PRIVATE swathe::swathed)
set_property(GLOBAL APPEND PROPERTY SWATHE_TEST_PROGRAMS faulty_swathed)
