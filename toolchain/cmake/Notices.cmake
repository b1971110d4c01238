# Installs the licence, and the notices of the libraries that an installation holds.

install(FILES LICENSE NOTICE DESTINATION share/doc/swathe COMPONENT programs)

foreach(package libeigen3-dev libcli11-dev cppzmq-dev libzmq3-dev nlohmann-json3-dev libspdlog-dev
                libfmt-dev)
  install(FILES ${CMAKE_SYSROOT}/usr/share/doc/${package}/copyright OPTIONAL
          DESTINATION share/doc/swathe/licenses/${package} COMPONENT programs)
endforeach()

# Which libraries a bundle holds is known only once they are installed.
install(CODE "set(architecture ${CMAKE_LIBRARY_ARCHITECTURE})" COMPONENT libraries)
install(CODE [[
  set(bundled "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/swathe")
  get_filename_component(bundled "${bundled}" ABSOLUTE)
  file(GLOB names RELATIVE "${bundled}" "${bundled}/lib*.so*")
  list(TRANSFORM names PREPEND /lib/${architecture}/)
  list(TRANSFORM names PREPEND /usr OUTPUT_VARIABLE under_usr)
  execute_process(COMMAND dpkg-query --search ${names} ${under_usr}
                  OUTPUT_VARIABLE owners ERROR_QUIET)
  string(REGEX REPLACE ":[^\n]*" "" owners "${owners}")
  string(REGEX MATCHALL "[^\n]+" packages "${owners}")
  list(REMOVE_DUPLICATES packages)
  foreach(package ${packages})
    file(INSTALL /usr/share/doc/${package}/copyright OPTIONAL
         DESTINATION "${CMAKE_INSTALL_PREFIX}/share/doc/swathe/licenses/${package}")
  endforeach()
]] COMPONENT libraries)
