# `cmake --install` makes a bundle that runs from any folder, on a machine with only a C library.

# A folder of their own keeps the bundled libraries from shadowing the system's under /usr/local.
set(private_libraries lib/swathe)

# The C library must match the machine's loader, and CUDA's must match its driver.
set(from_the_machine
    [[^ld-linux]] [[^lib(c|m|mvec|dl|rt|pthread|resolv|util|anl)\.so]]
    [[^lib(cuda|cudart|cublas|cublasLt|nvidia-ml)\.so]])

# swathe_bundle(TARGETS programs... COMPONENT name LIBRARIES_COMPONENT name [EXCLUDE_FROM_ALL])
function(swathe_bundle)
  cmake_parse_arguments(arg EXCLUDE_FROM_ALL "COMPONENT;LIBRARIES_COMPONENT" TARGETS ${ARGN})
  set(component COMPONENT ${arg_COMPONENT})
  set(libraries_component COMPONENT ${arg_LIBRARIES_COMPONENT})
  if(arg_EXCLUDE_FROM_ALL)
    list(APPEND component EXCLUDE_FROM_ALL)
    list(APPEND libraries_component EXCLUDE_FROM_ALL)
  endif()

  foreach(program ${arg_TARGETS})
    # RPATH, unlike the newer RUNPATH, also serves the libraries that libraries need. It is set at
    # link time because CMake would otherwise pad it with empty entries, which mean ".".
    target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
    set_target_properties(${program} PROPERTIES INSTALL_RPATH "$ORIGIN/../${private_libraries}"
                          INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  endforeach()

  if(CMAKE_BUILD_TYPE STREQUAL Release)
    install(CODE "set(CMAKE_INSTALL_DO_STRIP ON)" ${component})
  endif()
  if(CMAKE_CROSSCOMPILING)
    # CMake would look for the libraries among this machine's own.
    install(TARGETS ${arg_TARGETS} RUNTIME DESTINATION bin ${component})
    return()
  endif()
  install(TARGETS ${arg_TARGETS} RUNTIME_DEPENDENCY_SET ${arg_COMPONENT}
          RUNTIME DESTINATION bin ${component})
  install(RUNTIME_DEPENDENCY_SET ${arg_COMPONENT} PRE_EXCLUDE_REGEXES ${from_the_machine}
          LIBRARY DESTINATION ${private_libraries} ${libraries_component})
endfunction()

swathe_bundle(TARGETS swathe swathed COMPONENT programs LIBRARIES_COMPONENT libraries)
install(DIRECTORY config/cameras DESTINATION share/swathe COMPONENT programs)
install(DIRECTORY config/missions DESTINATION share/swathe COMPONENT programs)
# The build folder has the same layout, so tests find the missions in either.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/swathe)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/config/missions ${PROJECT_BINARY_DIR}/share/swathe/missions
     SYMBOLIC)

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/config/cameras ${PROJECT_BINARY_DIR}/share/swathe/cameras
     SYMBOLIC)

get_property(test_programs GLOBAL PROPERTY SWATHE_TEST_PROGRAMS)
if(test_programs)
  swathe_bundle(TARGETS ${test_programs} COMPONENT tests LIBRARIES_COMPONENT tests EXCLUDE_FROM_ALL)
endif()
