# Programs of their own, which swathe runs on demand. It then starts fast, installs without these
# libraries, and outlives a file that crashes one of them.
function(swathe_converter name package)
  swathe_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/${name} "")
  add_executable(swathe-${name} ${sources})
  target_link_libraries(swathe-${name} PRIVATE swathe_arrays PkgConfig::${package})
  swathe_compile_by_folder(swathe-${name})
  set_target_properties(swathe-${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/swathe)
  add_dependencies(swathe swathe-${name})
  install(TARGETS swathe-${name} RUNTIME DESTINATION lib/swathe COMPONENT ground)
endfunction()

swathe_optional(GDAL gdal>=3.2 "GeoTIFF, PNG, NetCDF, HDF5 and .npz files")
swathe_optional(MATIO matio "MATLAB files")

if(GDAL_USED OR MATIO_USED)
  # Both libraries are built on HDF5, and their packages bring it.
  pkg_search_module(HDF5 REQUIRED IMPORTED_TARGET hdf5 hdf5-serial)
  swathe_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/arrays "")
  add_library(swathe_arrays STATIC ${sources})
  target_link_libraries(swathe_arrays PUBLIC swathe::ground PkgConfig::HDF5)
  swathe_compile_by_folder(swathe_arrays)
endif()

if(GDAL_USED)
  swathe_converter(gdal GDAL)
endif()

if(MATIO_USED)
  swathe_converter(mat MATIO)
  find_package(ZLIB REQUIRED)
  target_link_libraries(swathe-mat PRIVATE ZLIB::ZLIB)
endif()
