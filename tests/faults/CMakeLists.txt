add_executable(faulty_swathed faulty_swathed.cpp)
target_link_libraries(faulty_swathed PRIVATE swathe::swathed)
set_property(GLOBAL APPEND PROPERTY SWATHE_TEST_PROGRAMS faulty_swathed)

# Tests in tests/interop preload these into the programs.
foreach(fault failing_disk power_cut)
  add_library(${fault} MODULE ${fault}.cpp)
  target_link_libraries(${fault} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${fault} PROPERTIES CXX_VISIBILITY_PRESET default
                                            LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/faults)
endforeach()
