# CPack's two .deb files. They leave out the bundled libraries, and depend on the system's.

install(DIRECTORY docs/ DESTINATION share/doc/swathe COMPONENT ground)

install(FILES toolchain/systemd/swathed.service DESTINATION lib/systemd/system
        COMPONENT service EXCLUDE_FROM_ALL)
install(FILES toolchain/systemd/swathe.sysusers DESTINATION lib/sysusers.d RENAME swathe.conf
        COMPONENT service EXCLUDE_FROM_ALL)
install(FILES toolchain/systemd/swathe.tmpfiles DESTINATION lib/tmpfiles.d RENAME swathe.conf
        COMPONENT service EXCLUDE_FROM_ALL)
install(FILES toolchain/systemd/70-swathe.rules DESTINATION lib/udev/rules.d
        COMPONENT service EXCLUDE_FROM_ALL)
install(PROGRAMS toolchain/systemd/prepare-devices DESTINATION libexec/swathe
        COMPONENT service EXCLUDE_FROM_ALL)
install(PROGRAMS toolchain/systemd/swathed-check DESTINATION sbin
        COMPONENT service EXCLUDE_FROM_ALL)
install(DIRECTORY DESTINATION /etc/swathe COMPONENT service EXCLUDE_FROM_ALL)
foreach(package vehicle ground)
  install(FILES NOTICE DESTINATION share/doc/swathe-${package} RENAME copyright
          COMPONENT ${package}_copyright EXCLUDE_FROM_ALL)
endforeach()

set(vehicle_components programs service vehicle_copyright)
set(ground_components ground development ground_copyright)
set(CPACK_COMPONENTS_ALL ${vehicle_components} ${ground_components})
foreach(package vehicle ground)
  foreach(component ${${package}_components})
    string(TOUPPER ${component} component)
    set(CPACK_COMPONENT_${component}_GROUP ${package})
  endforeach()
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The Swathe authors" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "maps from a hyperspectral camera, made on board")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_VEHICLE_DESCRIPTION
    "For the vehicle: swathed, swathe, and a systemd unit that is not enabled.")
set(CPACK_DEBIAN_VEHICLE_PACKAGE_DEPENDS
    "systemd-standalone-sysusers | systemd, systemd-standalone-tmpfiles | systemd")
set(CPACK_DEBIAN_VEHICLE_PACKAGE_SUGGESTS libjs-leaflet)
file(GLOB CPACK_DEBIAN_VEHICLE_PACKAGE_CONTROL_EXTRA toolchain/debian/*)

set(CPACK_DEBIAN_GROUND_DESCRIPTION
    "For the ground: adds GeoTIFF and MATLAB files, MPI, the manual and the C++ libraries.")
set(CPACK_DEBIAN_GROUND_PACKAGE_DEPENDS "swathe-vehicle (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_GROUND_PACKAGE_RECOMMENDS "openmpi-bin, libjs-leaflet")

include(CPack)
