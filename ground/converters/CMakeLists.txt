# Programs of their own, which swathe runs on demand. It then starts fast, installs without these
# libraries, and outlives a file that crashes one of them.
function(swathe_converter name package)
  swathe_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/${name} "")
  add_executable(swathe-${name} ${sources})
  target_link_libraries(swathe-${name} PRIVATE swathe::ground PkgConfig::${package})
  set_target_properties(swathe-${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/swathe)
  add_dependencies(swathe swathe-${name})
  install(TARGETS swathe-${name} RUNTIME DESTINATION lib/swathe COMPONENT ground)
endfunction()

swathe_optional(GDAL gdal>=3.0 "GeoTIFF files")
if(GDAL_USED)
  swathe_converter(gdal GDAL)
endif()

swathe_optional(MATIO matio "MATLAB files")
if(MATIO_USED)
  swathe_converter(mat MATIO)
  find_package(ZLIB REQUIRED)
  target_link_libraries(swathe-mat PRIVATE ZLIB::ZLIB)
endif()
