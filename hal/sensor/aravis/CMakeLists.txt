swathe_optional(ARAVIS aravis-0.8>=0.8.20 "GenICam cameras")
if(NOT ARAVIS_USED)
  return()
endif()

# Loaded only for a flight that names a camera, since Aravis brings GLib and libxml2.
add_library(swathe-aravis MODULE aravis_camera.cpp features.cpp set_up.cpp)
target_include_directories(swathe-aravis PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(swathe-aravis PRIVATE PkgConfig::ARAVIS)
set_target_properties(swathe-aravis PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/swathe)
add_dependencies(swathe_hal swathe-aravis)
install(TARGETS swathe-aravis LIBRARY DESTINATION lib/swathe COMPONENT programs)
