# swathe and swathed, with the stages and the product of the manual's outside project.
add_library(extensions OBJECT extensions.cpp)
target_link_libraries(extensions PUBLIC swathe::pipeline)
target_compile_options(extensions PRIVATE -O1)

add_executable(extended_swathe $<TARGET_OBJECTS:swathe>)
target_link_libraries(extended_swathe PRIVATE extensions swathe::ground)
add_executable(extended_swathed $<TARGET_OBJECTS:swathed>)
target_link_libraries(extended_swathed PRIVATE extensions swathe::swathed)
add_dependencies(extended_swathe swathe)
add_dependencies(extended_swathed swathed)
set_property(GLOBAL APPEND PROPERTY SWATHE_TEST_PROGRAMS extended_swathe extended_swathed)
