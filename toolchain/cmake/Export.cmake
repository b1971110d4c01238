# The flight software's libraries and headers, for another project's find_package(swathe).

include(CMakePackageConfigHelpers)

get_property(libraries GLOBAL PROPERTY SWATHE_LIBRARIES)
foreach(name ${libraries})
  get_target_property(folder swathe_${name} SOURCE_DIR)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
  string(REGEX MATCH "^[^/]+" layer ${folder})
  if(NOT layer IN_LIST flying_folders)
    continue()
  endif()
  set_target_properties(swathe_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(swathe_${name} INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
  install(TARGETS swathe_${name} EXPORT swathe
          ARCHIVE DESTINATION lib/swathe/static COMPONENT development
          INCLUDES DESTINATION include/swathe)
endforeach()
target_compile_definitions(swathe_kernels
                           INTERFACE $<INSTALL_INTERFACE:SWATHE_WITH_CUDA=$<BOOL:${SWATHE_CUDA}>>)

file(STRINGS toolchain/public-headers.txt headers REGEX "^[a-z]")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS toolchain/public-headers.txt)
install(CODE "set(source [[${PROJECT_SOURCE_DIR}]])
              set(staging [[${PROJECT_BINARY_DIR}/generated/include]])
              set(headers [[${headers}]])" COMPONENT development)
install(SCRIPT toolchain/released/InstallHeaders.cmake COMPONENT development)
install(FILES ${PROJECT_BINARY_DIR}/generated/firmware/wire/wire.pb.h
        DESTINATION include/swathe/firmware/wire COMPONENT development)

set(config ${PROJECT_BINARY_DIR}/generated/swathe-config)
string(REGEX MATCH "^[0-9]+" cuda_major "${CMAKE_CUDA_COMPILER_VERSION}")
configure_file(toolchain/cmake/swathe-config.cmake.in ${config}.cmake @ONLY)
write_basic_package_version_file(${config}-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${config}.cmake ${config}-version.cmake DESTINATION lib/cmake/swathe
        COMPONENT development)
install(EXPORT swathe FILE swathe-targets.cmake NAMESPACE swathe:: DESTINATION lib/cmake/swathe
        COMPONENT development)
